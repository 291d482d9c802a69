description: >-
  Revision 2 has just completed when a database goes down, and revision 3 has no secret. The replacements of 2 never pass
  their checks, but its first tasks did, so the outage is at fault and 2 is still the way back.
lasts: 35m
services: [{name: web, desired: 2, balancer: {kind: alb}}]
happenings:
  - {do: deploy}
  - {at: 3m, do: deploy, release: {fault: secret_missing}}
  - {at: 3m, do: outage, of: database, lasts: 8m}
expect:
  writes: [update_revision]
  services:
    web: {revision: 2}

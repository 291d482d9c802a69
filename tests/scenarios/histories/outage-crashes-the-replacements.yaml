description: >-
  Revision 2 serves for 12 minutes. Then two outages stop its tasks and crash their replacements, which says nothing
  against it. When revision 3 turns out to be bad, the way back is 2, and not 1.
lasts: 45m
services: [{name: web, desired: 2, balancer: {kind: alb}}]
happenings:
  - {do: deploy}
  - {at: 12m, do: outage, of: new_tasks, lasts: 3m}
  - {at: 12m, do: outage, of: database, lasts: 12m}
  - {at: 14m, do: deploy, release: {fault: image_missing}}
expect:
  writes: [update_revision]
  services:
    web: {revision: 2}

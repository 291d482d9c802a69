description: >-
  A person's sound hot fix fails its checks for as long as an outage lasts, and the stack's update keeps it from being
  rolled back. Its tasks turn healthy as the outage ends, and the update completes. It must not be undone then.
lasts: 30m
services: [{name: web, stack: app, desired: 3, balancer: {kind: alb}, min_percent: 0, max_percent: 100}]
happenings:
  - {do: deploy, by: stack, release: {fault: secret_missing}}
  - {at: 30s, do: outage, of: database, lasts: 14m}
  - {at: 1m, do: deploy, by: person}
expect:
  writes: []
  services:
    web: {revision: 3}

description: A release with no image stops the old tasks while a database outage has them failing. Only revision 1 can recover when it ends.
lasts: 15m
services:
  - {name: web, balancer: {kind: alb}, min_percent: 0, max_percent: 100}
happenings:
  - {do: outage, of: database, lasts: 8m}
  - {at: 5m, do: deploy, release: {fault: image_missing}}
expect:
  writes: [update_revision]
  services:
    web: {revision: 1, settled: true}

description: A sound release stops the old tasks while a database outage has them failing. Its own fail until the outage ends.
lasts: 30m
services:
  - {name: web, balancer: {kind: alb}, min_percent: 0, max_percent: 100}
happenings:
  - {do: outage, of: database, lasts: 25m}
  - {at: 5m, do: deploy}
expect:
  writes: []
  notifications: {kinds: [stuck]}
  services:
    web: {revision: 2, settled: true}

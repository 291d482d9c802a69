description: The neighbours' checks are slower than the released service's, so they fail a little later.
lasts: 16m
services:
  - {name: web, desired: 2, balancer: {kind: alb, interval: 10s, healthy_threshold: 2}}
  - {name: api, copies: 2, balancer: {kind: alb, interval: 30s, unhealthy_threshold: 5}}
happenings:
  - {do: deploy, services: web}
  - {after: deployment_completes, at: 2m, do: outage, of: database, services: [web, api], lasts: 15m}
expect: {writes: [], notifications: {at_least: 1, at_most: 10}}

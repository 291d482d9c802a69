description: >-
  The database fails, then the network, and a person deploys in answer. Each new cause and deployment has a wait of its
  own, but no task has served since the first, so the page cannot wait for them all.
lasts: 16m
services: [{name: web, desired: 2, balancer: {kind: alb}}]
happenings:
  - {do: outage, of: database, lasts: 1h}
  - {at: 1m, do: outage, of: network, lasts: 10m}
  - {at: 2m, do: deploy, by: person}
expect: {writes: [], notifications: {within: 13m, phrases: ["Severity: page"]}}

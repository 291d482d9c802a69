description: The one neighbour is restarted by a person, with no new revision, as the database goes down.
lasts: 16m
services: [{name: web, desired: 2, balancer: {kind: alb}}, {name: api, desired: 2, balancer: {kind: alb}}]
happenings:
  - {do: deploy, services: web}
  - {at: 4m, do: outage, of: database, services: [web, api], lasts: 15m}
  - {at: 5m30s, do: deploy, by: person, services: api, force: true}
expect: {writes: [], notifications: {at_most: 10}}

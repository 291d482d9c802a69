description: The only neighbour was rolled back 10 minutes ago and has been well since. The shared database goes down after web's good release.
lasts: 32m
services: [{name: web, balancer: {kind: alb}}, {name: api, balancer: {kind: alb}}]
happenings:
  - {do: deploy, services: api, release: {fault: image_missing}}
  - {at: 14m, do: deploy, services: web}
  - {at: 18m, do: outage, of: database, services: [web, api], lasts: 12m}
expect: {notifications: {at_most: 10}, services: {web: {revision: 2}}}

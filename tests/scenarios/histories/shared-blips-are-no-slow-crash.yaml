description: The shared database blinks three times in a good release's soak. Every service loses tasks each time.
lasts: 28m
services: [{name: web, balancer: {kind: alb}}, {name: api, copies: 2, balancer: {kind: alb}}]
happenings:
  - {do: deploy}
  - {at: 5m, do: outage, of: database, services: [web, api], lasts: 90s}
  - {at: 14m, do: outage, of: database, services: [web, api], lasts: 90s}
  - {at: 23m, do: outage, of: database, services: [web, api], lasts: 90s}
expect: {writes: [], notifications: {at_most: 12}}

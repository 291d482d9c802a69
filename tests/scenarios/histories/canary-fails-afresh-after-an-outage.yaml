description: A canary is deployed in an outage. The old revision recovers, and the new one goes on dying every 3 minutes.
lasts: 18m
services: [{name: web, desired: 1, balancer: {kind: alb}, strategy: CANARY, shift_bake: 5m, bake: 8m}]
happenings:
  - {do: outage, of: database, lasts: 5m}
  - {at: 3m, do: deploy, release: {fault: crashes, fault_after: 3m}}
expect: {write_within: 17m, services: {web: {revision: 1}}}

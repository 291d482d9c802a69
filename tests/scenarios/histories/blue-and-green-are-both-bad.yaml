description: Blue completed but dies every 5 minutes, and green crashes. A stop would lead back to blue.
lasts: 16m
services: [{name: web, desired: 2, balancer: {kind: alb}, strategy: BLUE_GREEN, bake: 1m}]
happenings:
  - {do: deploy, release: {fault: crashes, fault_after: 5m}}
  - {at: 8m, do: deploy, release: {fault: crashes}}
expect: {services: {web: {revision: 1, settled: true}}}

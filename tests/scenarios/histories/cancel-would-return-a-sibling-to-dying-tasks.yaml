description: >-
  Every task of api's revision 2 has just run out of memory, so api is not rolled back to it. The same update has broken
  web too, and a cancel for web would take api back all the same.
lasts: 22m
services:
  - {name: web, stack: app, desired: 2, balancer: {kind: alb}}
  - {name: api, stack: app, desired: 2, balancer: {kind: alb}}
happenings:
  - {do: deploy, by: stack, services: api, release: {fault: out_of_memory, fault_after: 13m}}
  - {at: 16m, do: deploy, by: stack, services: [web, api], release: {fault: image_missing}}
expect:
  never: [cancel_stack]
  notifications: {phrases: ["api:2 is failing too", prod/web]}

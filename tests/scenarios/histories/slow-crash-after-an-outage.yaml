description: >-
  A release leaks memory. An outage crashes the first replacements at once, and then passes.
  Those crashes must not hide that every later task is killed at the same age too.
lasts: 75m
services: [{name: web, desired: 2, balancer: {kind: alb}}]
happenings:
  - {do: deploy, release: {fault: out_of_memory, fault_after: 12m}}
  - {at: 10m, do: outage, of: new_tasks, lasts: 25m}
expect:
  causes: out_of_memory
  notifications: {kinds: [stuck, resolved, stuck], at_most: 3}

description: The old tasks are stopped first, and Fargate has no capacity for the new ones. That may pass, but nothing serves.
lasts: 8m
services: [{name: web, desired: 2, min_percent: 0, max_percent: 100}]
happenings:
  - {do: outage, of: fargate_capacity}
  - {do: deploy}
expect: {writes: [], notifications: {kinds: stuck, phrases: "Severity: page"}}

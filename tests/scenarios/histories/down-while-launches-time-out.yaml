description: >-
  The old task stops first, each launch takes minutes to time out, and every new deployment has a wait of its own.
  The service has been down since the first launch, not since the first failure.
lasts: 15m
services: [{name: web, desired: 1, min_percent: 0, max_percent: 100}]
happenings:
  - {do: outage, of: network, lasts: 1h}
  - {at: 1m, do: deploy}
  - {at: 390s, do: deploy, by: person}
expect: {writes: [], notifications: {phrases: ["Severity: page"]}}

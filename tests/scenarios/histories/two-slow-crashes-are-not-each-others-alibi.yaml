description: Two services get the same crashing library at once. Neither is the other's alibi.
lasts: 30m
services: [{name: web, desired: 2}, {name: api, desired: 2}]
happenings:
  - {do: deploy, services: [web, api], release: {fault: crashes, fault_after: 7m}}
expect: {services: {web: {revision: 1}, api: {revision: 1}}, notifications: {at_most: 8}}


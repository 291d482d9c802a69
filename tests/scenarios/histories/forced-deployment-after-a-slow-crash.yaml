description: A release dies after 3 minutes. A person tries one forced redeployment.
lasts: 15m
services: [{name: web, desired: 4}]
happenings:
  - {do: deploy, release: {fault: crashes, fault_after: 3m}}
  - {at: 5m, do: deploy, by: person, force: true}
expect: {services: {web: {revision: 1, settled: true}}}

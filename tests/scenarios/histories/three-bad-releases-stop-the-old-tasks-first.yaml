description: Three bad releases in quick succession, with old tasks stopped first.
lasts: 16m
services: [{name: web, desired: 2, min_percent: 0, max_percent: 100}]
happenings:
  - {do: deploy, release: {fault: crashes, fault_after: 2m}}
  - {at: 3m, do: deploy, release: {fault: secret_missing}}
  - {at: 4m30s, do: deploy, release: {fault: crashes}}
expect: {write_within: 15m, services: {web: {revision: 1, settled: true}}}

description: As two-bad-releases, but the service stops old tasks first, and the fix follows the first deaths.
lasts: 16m
services: [{name: web, desired: 2, min_percent: 0, max_percent: 100}]
happenings:
  - {do: deploy, release: {fault: crashes, fault_after: 4m}}
  - {at: 6m, do: deploy, release: {fault: image_missing}}
expect: {services: {web: {revision: 1, settled: true}}}

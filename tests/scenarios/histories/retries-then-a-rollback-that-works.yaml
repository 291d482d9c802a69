description: Retries of a crashing image end in a rollback, which works. Nothing should be escalated.
lasts: 16m
services: [{name: web, min_percent: 0, max_percent: 100}]
happenings:
  - {do: deploy, release: {fault: crashes}}
  - {at: 100s, do: deploy, release: {same_image: true}}
  - {at: 200s, do: deploy, release: {same_image: true}}
  - {at: 300s, do: deploy, release: {same_image: true}}
  - {at: 400s, do: deploy, release: {same_image: true}}
  - {at: 500s, do: deploy, release: {same_image: true}}
  - {at: 600s, do: deploy, release: {same_image: true}}
expect: {notifications: {never: escalated, at_most: 8}, services: {web: {revision: 1, settled: true}}}

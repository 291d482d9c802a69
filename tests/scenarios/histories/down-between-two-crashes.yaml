description: The old tasks stop first, and the release crashes. A task that has only just started is no capacity.
lasts: 8m
services: [{name: web, desired: 2, min_percent: 0, max_percent: 100}]
happenings: [{do: deploy, release: {fault: crashes}}]
expect: {writes: [update_revision], notifications: {phrases: ["Severity: page"]}}

description: Our rollback lands, and then the old revision cannot start either. The page says who deployed it.
lasts: 10m
services: [{name: web, desired: 2, min_percent: 0, max_percent: 100}]
happenings:
  - {do: deploy, release: {fault: crashes}}
  - {after: update_revision, do: delete_image, tag: v1}
expect: {writes: [update_revision], notifications: {kinds: [repairing, escalated], phrases: ["ecs-medic, in a rollback"]}}

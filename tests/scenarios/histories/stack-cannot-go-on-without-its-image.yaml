description: The old image goes just after the cancel. Continuing the failed rollback is advice for later, and no command for now.
lasts: 3h10m
services: [{name: web, stack: app, desired: 1, min_percent: 0, max_percent: 100}]
happenings:
  - {do: deploy, by: stack, release: {fault: image_missing}}
  - {after: cancel_stack, do: delete_image, tag: v1}
expect: {notifications: {phrases: ["Restore that first", "CloudFormation, in a rollback"], never: [resolved]}}

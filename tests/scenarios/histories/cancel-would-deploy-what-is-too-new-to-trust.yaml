description: A stack ships 2, which dies every 5 minutes, and at once 3, which lacks its image. A cancel would redeploy 2.
lasts: 16m
services: [{name: web, stack: app, desired: 2}]
happenings:
  - {do: deploy, by: stack, release: {fault: crashes, fault_after: 5m}}
  - {after: stack_completes, at: 20s, do: deploy, by: stack, release: {fault: image_missing}}
expect: {never: [cancel_stack], notifications: {at_least: 1}}

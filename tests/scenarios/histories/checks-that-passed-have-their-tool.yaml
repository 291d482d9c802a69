description: Container checks pass for 8 minutes and then fail, so the image is not suspected of lacking their command.
lasts: 26m
settings: {default: {mode: observe}}
services: [{name: web, desired: 3, container_check: true}]
happenings: [{do: deploy, release: {fault: container_check_fails, fault_after: 8m}}]
expect: {writes: [], notifications: {at_least: 1, never: [resolved]}}

description: A person shrinks the group while the added instance is awaited, and a task that served has nowhere to go.
lasts: 13m
groups: [{name: hosts, hosts: 2, new_hosts: never_join}]
services: [{name: web, launch: ec2, static_port: true}]
happenings:
  - {do: deploy}
  - {after: grow_group, at: 4m, do: resize_group, desired: 2}
expect: {writes: [grow_group], notifications: {phrases: "Severity: page"}}

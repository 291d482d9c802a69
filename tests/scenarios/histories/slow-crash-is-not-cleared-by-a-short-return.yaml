description: >-
  Revision 2 dies every 11 minutes. CI returns to it, and replaces it again before it has had time to die. That short
  return proves nothing, so the way back from revision 4 is revision 1.
lasts: 62m
services: [{name: web, desired: 1, balancer: {kind: alb}}]
happenings:
  - {do: deploy, release: {fault: out_of_memory, fault_after: 11m}}
  - {at: 24m, do: deploy, release: {fault: crashes}}
  - {at: 25m30s, do: deploy, to_revision: 2}
  - {at: 29m, do: deploy, release: {fault: out_of_memory, fault_after: 6m}}
expect:
  services:
    web: {revision: 1, settled: true}
  notifications: {within: 45m, at_most: 3}

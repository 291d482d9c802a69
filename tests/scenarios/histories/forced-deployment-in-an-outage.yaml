description: Revision 2 has served for 40 minutes. Its database goes down and a person forces a redeployment. No release is to blame.
lasts: 65m
services: [{name: web, desired: 2, balancer: {kind: alb}}]
happenings:
  - {do: deploy}
  - {at: 42m, do: outage, of: database, lasts: 18m}
  - {at: 45m, do: deploy, by: person, force: true}
expect: {writes: [], notifications: {at_least: 1}, services: {web: {revision: 2, settled: true}}}

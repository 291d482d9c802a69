description: A database outage costs revision 1 its tasks, and ends. Their replacements serve until a release that crashes stops them.
lasts: 25m
services:
  - {name: web, desired: 4, balancer: {kind: alb}, min_percent: 0, max_percent: 100}
happenings:
  - {do: outage, of: database, lasts: 3m}
  - {at: 12m, do: deploy, release: {fault: crashes}}
expect:
  writes: [update_revision]
  services:
    web: {revision: 1, settled: true}

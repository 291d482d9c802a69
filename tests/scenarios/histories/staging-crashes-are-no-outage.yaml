description: Five staging releases crash on boot, a minute apart, while their old tasks serve. So does production's. Nobody undeployed fails.
lasts: 22m
settings: {clusters/staging: {mode: observe}}
services: [{name: web}, {name: s, copies: 5, desired: 1, cluster: staging}]
happenings:
  - {do: deploy, services: s-1, release: {needs_variables: [A_URL]}}
  - {at: 1m, do: deploy, services: s-2, release: {needs_variables: [B_URL]}}
  - {at: 2m, do: deploy, services: s-3, release: {needs_variables: [C_URL]}}
  - {at: 3m, do: deploy, services: s-4, release: {needs_variables: [D_URL]}}
  - {at: 4m, do: deploy, services: s-5, release: {needs_variables: [E_URL]}}
  - {at: 10m, do: deploy, services: web, release: {fault: crashes}}
expect: {writes: [update_revision], write_within: 18m, notifications: {at_most: 12}}

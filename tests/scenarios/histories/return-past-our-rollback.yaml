description: >-
  Releases 2 and 3 are each rolled back to 1. Before that lands, a person goes back to 2, which had completed before its
  tasks began to die. That is their rollback, though its number is above 1, so when it fails it is reported and not undone.
lasts: 30m
services: [{name: web, desired: 2}]
happenings:
  - {do: deploy, release: {fault: out_of_memory, fault_after: 7m}}
  - {at: 1000s, do: deploy, release: {fault: image_missing}}
  - {at: 1165s, do: delete_image, tag: v2}
  - {at: 1170s, do: deploy, by: person, to_revision: 2}
expect:
  most: {update_revision: 2}
  notifications: {phrases: This is a rollback by a person}

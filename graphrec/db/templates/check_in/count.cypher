// Add one check-in to a user's and a place's counts per slot.
MATCH {{user}}
MATCH {{poi}}
MERGE {{slot}}
MERGE (user)-[active:{{active_in}}]->(slot)
MERGE (poi)-[busy:{{busy_in}}]->(slot)
SET active.{{count}} = coalesce(active.{{count}}, 0) + 1,
    busy.{{count}} = coalesce(busy.{{count}}, 0) + 1

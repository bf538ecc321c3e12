// These loads are complete.
MATCH (load:{{load}})
WHERE load.id IN $ids
DELETE load

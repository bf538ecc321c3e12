// Add to a list on the layout node. The first SET takes the lock, so no other load's part is lost.
MATCH (layout:{{layout}})
SET layout.graphrec_lock = true
WITH layout, coalesce(layout.{{name}}, []) AS known
SET layout.{{name}} = known + [value IN $values WHERE NOT value IN known]
REMOVE layout.graphrec_lock

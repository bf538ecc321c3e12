// Count each node's check-ins per slot, and replace its stored counts where they differ.
UNWIND $ids AS id
MATCH {{node}}
WITH node,
  COLLECT {
    MATCH {{visit}}
    WITH {{slot}} AS name, sum({{repeats}}) AS total
    WHERE name IS NOT NULL
    RETURN [name, CASE WHEN total = round(total) THEN toInteger(total) ELSE total END] ORDER BY name
  } AS counted,
  COLLECT {
    MATCH (node)-[old:{{type}}]->{{any_slot}}
    RETURN [{{slot_name}}, old.{{count}}] ORDER BY {{slot_name}}
  } AS stored
WHERE counted <> stored
CALL (node) {
  MATCH (node)-[old:{{type}}]->{{any_slot}}
  DELETE old
}
UNWIND counted AS pair
MATCH {{named_slot}}
CREATE (node)-[:{{type}} { {{count}}: pair[1] }]->(slot)

// Count the lists that differ from those that graphrec last wrote, and replace them if asked.
// A list is [element id, id, rows], and a row is [element id, id, rank, further properties...].
UNWIND $lists AS list
MATCH (source)
WHERE elementId(source) = list[0] AND {{source_key}} = list[1]
WITH source, list[2] AS rows, COLLECT {
  MATCH (source)-[link:{{type}}]->(target)
  WHERE link.graphrec = $kind
  RETURN [elementId(target), {{target_key}}, {{stored}}] ORDER BY link.rank
} AS stored
WHERE coalesce(stored <> rows, true)
{{replace}}
RETURN count(*)

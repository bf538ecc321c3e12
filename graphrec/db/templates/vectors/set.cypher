// Set or remove vectors, where they differ. A row is [element id, id, vector or null].
UNWIND $rows AS row
MATCH (poi)
WHERE elementId(poi) = row[0] AND {{key}} = row[1]
  AND coalesce({{vector}}, []) <> coalesce(row[2], [])
SET {{vector}} = row[2]

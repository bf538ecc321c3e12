// Record an erasure, once.
MERGE (erasure:{{erasure}} {id: $fields.id})
  ON CREATE SET erasure = $fields

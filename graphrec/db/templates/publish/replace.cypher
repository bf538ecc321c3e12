// The writing part of changed.cypher.
CALL (source) {
  MATCH (source)-[link:{{type}}]->()
  WHERE link.graphrec = $kind
  DELETE link
}
CALL (source, rows) {
  UNWIND rows AS row
  MATCH (target)
  WHERE elementId(target) = row[0] AND {{target_key}} = row[1]
  CREATE (source)-[:{{type}} {
    {{properties}},
    graphrec: $stamp.graphrec, model: $stamp.model, published_at: $stamp.published_at
  }]->(target)
}

// The links that some nodes have, as parallel lists. No value may be null: `collect` drops those.
// Never filter on the target's id: while its index is new, Neo4j would scan that for each source.
UNWIND range(0, size($sources) - 1) AS position
MATCH {{source}}
CALL (source) {
  MATCH {{hop}}
  RETURN link, target
}
RETURN {{lists}}

// The links that some nodes have, as parallel lists. No value may be null: `collect` drops those.
UNWIND range(0, size($sources) - 1) AS position
MATCH {{source}}
CALL (source) {
  MATCH {{hop}}
  WHERE {{target_key}} IS NOT NULL
  RETURN link, target
}
RETURN {{lists}}

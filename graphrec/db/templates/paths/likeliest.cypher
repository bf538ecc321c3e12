// The nodes to which a meta path has the most instances from one node.
{{start}}
CALL (start) {
  {{walk}}
  RETURN here AS peer, instances
}
WITH peer, instances WHERE peer <> start AND {{shown}}
WITH peer, instances ORDER BY instances DESC LIMIT $k
WITH {{id}} AS id, instances WHERE id IS NOT NULL
RETURN collect(id), collect(instances)

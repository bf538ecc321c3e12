// The nodes to which a meta path has the most instances from one node, through some of its
// neighbours. The parts run side by side.
{{start}}
CALL (start) {
  {{walk}}
  WITH here, instances
  WHERE coalesce(toIntegerOrNull(right(elementId(here), 2)), 0) % $parts = $part
  {{rest}}
  RETURN here AS peer, instances
}
WITH peer, instances WHERE peer <> start AND {{shown}}
WITH peer, instances ORDER BY instances DESC LIMIT $k
WITH {{id}} AS id, instances WHERE id IS NOT NULL
RETURN collect(id), collect(instances)

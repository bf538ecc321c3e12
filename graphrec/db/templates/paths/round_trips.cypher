// From a node back to itself: walk to the middle from both ends, and multiply where they meet.
CALL ({{node}}) {
  {{first_half}}
  RETURN {{middle}}, instances AS outward, 0.0 AS back
  UNION ALL
  {{second_half}}
  RETURN {{middle}}, 0.0 AS outward, instances AS back
}
WITH {{middle}}, sum(outward) * sum(back) AS meetings
RETURN sum(meetings) AS round_trips

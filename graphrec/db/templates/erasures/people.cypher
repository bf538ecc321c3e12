// Of people who were forgotten: whether their node says yes or no to the opt-out, and their
// last visit that is not dated ahead.
MATCH {{user}}
WHERE {{key}} IN $keys
CALL (user) {
  UNWIND {{times}} AS time
  WITH {{seconds}} - CASE WHEN time IS :: ZONED DATETIME THEN 0 ELSE $eastmost END AS instant
  WHERE instant <= $now
  RETURN max(instant) AS last
}
RETURN {{id}}, {{opt_out}} IS NOT NULL, coalesce(last, 0)

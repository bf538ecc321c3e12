// Remove every published vector.
MATCH {{poi}}
WHERE {{vector}} IS NOT NULL
CALL (poi) {
  REMOVE {{vector}}
} IN TRANSACTIONS OF 2000 ROWS
RETURN count(*)

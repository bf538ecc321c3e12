// Delete every relationship that graphrec published from nodes of one label, a whole list at a time.
MATCH {{source}}
CALL (source) {
  MATCH (source)-[link]->()
  WHERE link.graphrec IS NOT NULL
  DELETE link
  RETURN count(*) AS deleted
} IN TRANSACTIONS OF 200 ROWS
RETURN sum(deleted)

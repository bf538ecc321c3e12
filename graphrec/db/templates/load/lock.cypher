// Take write locks and change nothing. Ids come sorted, or writers would deadlock.
UNWIND $ids AS id
MATCH {{node}}
SET node.graphrec_lock = true
REMOVE node.graphrec_lock

// Take write locks and change nothing. Without them, two publishers would double a list.
UNWIND $elements AS element
MATCH (source)
WHERE elementId(source) = element
SET source.graphrec_lock = true
REMOVE source.graphrec_lock

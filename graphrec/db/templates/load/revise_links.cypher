// Set the properties of stored links again: a larger count, a new rating, a corrected offset.
UNWIND range(0, size($elements) - 1) AS row
MATCH ()-[link]->()
WHERE elementId(link) = $elements[row]
SET link += {{properties}}

// Create the nodes that are missing, and set the properties that were given.
UNWIND range(0, size($ids) - 1) AS row
MERGE {{node}}
{{set}}

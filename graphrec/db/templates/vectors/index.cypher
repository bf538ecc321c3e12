// What graphrec's vector index covers, if it exists.
SHOW VECTOR INDEXES YIELD name, labelsOrTypes, properties, options
WHERE name = $name
RETURN labelsOrTypes, properties, options.indexConfig['vector.dimensions']

// The labels and properties by which a node can be found without a scan.
SHOW RANGE INDEXES YIELD entityType, state, labelsOrTypes, properties
WHERE entityType = 'NODE' AND state = 'ONLINE' AND size(properties) = 1
RETURN labelsOrTypes[0] AS label, properties[0] AS property

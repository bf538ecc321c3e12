// The indexes on one property of one label, each with its constraint or null.
SHOW RANGE INDEXES YIELD name, entityType, labelsOrTypes, properties, owningConstraint
WHERE entityType = 'NODE' AND size(properties) = 1
RETURN labelsOrTypes[0], properties[0], name, owningConstraint

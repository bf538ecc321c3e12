// The labels that stand together on a node.
MATCH (node)
WITH labels(node) AS names WHERE size(names) > 1
RETURN DISTINCT names

// Split a label's nodes into a few parts, in a way that neither an index nor a write affects.
MATCH {{node}}
RETURN right(elementId(node), 1) AS part, count(*) AS size

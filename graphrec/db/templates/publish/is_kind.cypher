// Whether graphrec wrote a relationship type as lists of one kind. Its first relationship tells.
MATCH ()-[link:{{type}}]->()
RETURN link.graphrec = $kind
LIMIT 1

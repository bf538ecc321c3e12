// Delete some of the stored peers whose path passes through users.
MATCH ()-[link:{{type}}]->()
WHERE link.graphrec = $kind AND link.path =~ '(?s).*[->]U[-<].*'
WITH link LIMIT $most
DELETE link
RETURN count(*)

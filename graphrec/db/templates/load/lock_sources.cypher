// Lock some nodes, and count those that have a link. Each is looked at once its lock is held.
{{lock}}
WITH node
WHERE EXISTS { {{hop}} }
RETURN count(*)

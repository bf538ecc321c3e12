// Take a user's write lock, change nothing, and return the id as stored.
MATCH {{user}}
WHERE {{key}} IN $keys
SET user.graphrec_lock = true
REMOVE user.graphrec_lock
RETURN {{key}}

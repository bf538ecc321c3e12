// A user's peers as `graphrec similar --all --write PEER` stored them.
// :param user => 'alice'
MATCH (:User {id: $user})-[link:PEER]->(peer:User) WHERE coalesce(peer.opted_out, false) = false
RETURN link.rank AS rank, peer.id AS peer, link.score AS score, link.path AS path
ORDER BY rank

// Some facts about one node.
MATCH {{node}} WHERE {{key}} IN $keys
RETURN {{facts}}

// Where a place is.
MATCH {{node}} WHERE {{key}} IN $keys
RETURN {{lat}}, {{lon}}

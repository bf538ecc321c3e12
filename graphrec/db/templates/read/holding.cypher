// Some ids that hold a text, in any case, of the nodes that meet a condition.
MATCH {{node}} WHERE toLower({{id}}) CONTAINS toLower($text) AND {{condition}}
RETURN {{id}}
LIMIT $most

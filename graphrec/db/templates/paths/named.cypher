// The nodes that have a name, in any case.
MATCH {{node}} WHERE toLower({{name}}) = toLower($name)
RETURN {{id}}, {{name}}
LIMIT 10000

// A list on the layout node, or an empty one.
OPTIONAL MATCH (layout:{{layout}})
RETURN coalesce(properties(layout)[$name], [])

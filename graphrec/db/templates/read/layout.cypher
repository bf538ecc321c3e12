// Whether `load` made this graph, which columns it kept as attributes, and its rating scales.
MATCH (layout:{{layout}})
RETURN collect([layout.owned, layout.poi_attributes, layout.rating_scales])

"""Write to the graph: loads, check-ins, published lists and erasures."""

"""Write checked tables into the graph, so that writing them again changes nothing."""

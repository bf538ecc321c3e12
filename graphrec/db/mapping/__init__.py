"""The mapping: what a graph calls its users, places and visits."""

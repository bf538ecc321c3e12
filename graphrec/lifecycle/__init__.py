"""What keeps a home and its graph in step: the mapping in force, forgetting, and checks."""

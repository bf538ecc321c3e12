"""How good the lists are on held-out visits: splits, metrics, baselines and the report."""

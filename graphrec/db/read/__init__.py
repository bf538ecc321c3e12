"""Read from the graph: snapshots, live histories and path counts."""

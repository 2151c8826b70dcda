"""From distances to a weighted graph, and from any row to its place in that graph."""

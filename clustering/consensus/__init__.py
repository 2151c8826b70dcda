"""Consensus clustering: correlation clustering of the votes of several labelings."""

"""Sharpens compact clusters with a mixture model that starts from the spectral labels."""

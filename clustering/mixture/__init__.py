"""A mixture model, fitted by EM from the labels of a spectral cut."""

"""Correlation clustering: the labels that least contradict the signed weights of pairs."""

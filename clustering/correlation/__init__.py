"""Correlation clustering: the labels that least contradict evidence about pairs."""

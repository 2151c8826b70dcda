"""Spectral clustering: families propose candidates, `selection` picks one, `diagnostics` judges it.

`tables` runs that on rows, with the families `compact` and `shapes`, which cut the graphs of
`kernels`. `graphs` runs it on a graph that the caller gave, with the candidates of `networks`.
"""

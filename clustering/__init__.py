"""The mathematics of Fiedler, on arrays: no web, queue or files.

A table goes through `table`, `distances`, `affinity`, `eigensolve` and `kmeans`; `spectral`
strings those stages together.
"""

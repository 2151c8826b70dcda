"""Cuts a graph that the caller gave, which unlike one built here may have any shape.

`pieces` settles components, `guards` dangling nodes and a high floor, and `refine` the borders.
"""

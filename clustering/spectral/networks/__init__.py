"""Cuts a graph that the caller gave, which unlike one built here may have any shape.

`pieces` is the door, and settles components. `guards` settles dangling nodes, and `floor` a matrix
in which all are similar. They call `search`, which cuts one graph, asks `verdict` whether the cut
can be believed, and if not looks for `bottlenecks`. `refine` then moves the borders.
"""

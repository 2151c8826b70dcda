"""The candidates for a graph that the caller gave, which unlike one built here may have any shape.

`components` settles a graph in several parts, and `adapt` adds candidates where the plain cut goes
wrong in a known way. Both call `cuts`, which cuts one graph and asks `separation` whether its
spectrum bears the cut out. `borders` moves the borders of a cut.
"""

"""Cuts a graph that the caller gave, which unlike one built here may have any shape.

`pieces` settles components, `guards` dangling nodes, `floor` a matrix in which all are similar, and
`refine` the borders. Each works on a `division`, whose `verdict` says whether it can be believed.
"""

"""The inputs: a Dataset of each kind, and the typing of a table's columns."""

"""Each module is a suite: its docstring is a title, and `CASES` lists functions of a `Bench`."""

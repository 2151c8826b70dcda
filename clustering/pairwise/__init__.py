"""Square matrices given by the caller: their checks, and the geometry that links their kinds."""

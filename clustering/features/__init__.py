"""From typed columns to numbers: scaling, levels, missing cells and relevance."""

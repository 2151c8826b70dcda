"""scikit-learn estimators: thin doors on the very functions that a worker calls."""

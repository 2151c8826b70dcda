"""scikit-learn estimators: each reads its input and calls `methods.run`, as a worker does."""

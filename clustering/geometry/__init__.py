"""The `embedding` and `distances` methods: coordinates and matrices, with no clusters."""

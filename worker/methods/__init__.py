"""The methods: `catalogue` declares them, and each has a module that runs it."""

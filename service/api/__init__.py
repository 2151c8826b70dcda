"""The HTTP API. It validates, stores and serves; workers do the parsing and the mathematics."""

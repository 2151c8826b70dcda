"""The doors: the HTTP API, the command line, and the processes that `fiedler serve` runs."""

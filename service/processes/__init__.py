"""The processes behind `fiedler serve`, `api` and `worker`."""

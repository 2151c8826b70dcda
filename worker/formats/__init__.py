"""From the bytes that a user sent to a sheet of typed cells."""

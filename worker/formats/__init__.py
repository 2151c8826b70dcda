"""From the bytes that a user sent to a RawTable, which `clustering.data` reads further."""

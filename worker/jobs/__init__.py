"""Stored jobs and models: their records in Redis, and their files in storage."""

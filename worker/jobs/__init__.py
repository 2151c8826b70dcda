"""What is kept about a job: its record in Redis, and its files in storage."""

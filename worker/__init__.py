"""Jobs: their record in Redis, their files, the reading of inputs, and the Celery task."""

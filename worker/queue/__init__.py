"""Celery carries job ids to workers; a keeper repairs whatever goes missing on the way."""

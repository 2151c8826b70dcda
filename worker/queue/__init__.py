"""Celery's messages wake workers, which claim jobs; a reconciler replaces lost messages."""

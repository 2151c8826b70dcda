"""Celery carries job ids to workers; a reconciler replaces the messages that go missing."""

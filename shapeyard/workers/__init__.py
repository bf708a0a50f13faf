"""What runs the units: the Celery app and the local process pool."""

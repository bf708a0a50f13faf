"""A job's result as plain files for other programs."""

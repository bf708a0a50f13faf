"""One module for each kind of job, which lists its stages."""

"""Running several datasets on a cluster as one batch, and comparing their results."""

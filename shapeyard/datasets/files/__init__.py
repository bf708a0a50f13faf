"""Step 1: folders, archives and named files become one list of files."""

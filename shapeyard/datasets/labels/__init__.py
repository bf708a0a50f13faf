"""Where labels come from: tables, folders and file names."""

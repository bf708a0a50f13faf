"""Folders, archives and named files as one list of files."""

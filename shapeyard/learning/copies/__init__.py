"""Telling copies of one shape from different specimens."""

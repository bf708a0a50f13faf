"""Describing and labelling shapes in the calling process, with no job."""

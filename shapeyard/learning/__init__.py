"""Classifiers, prototype merging and evaluation, on arrays alone."""

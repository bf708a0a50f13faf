"""Pixels to masks: reading, thresholding, polarity and instance regions."""

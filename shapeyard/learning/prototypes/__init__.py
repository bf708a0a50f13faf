"""Each class boiled down to a few contours, and the nearest of them as a classifier."""

"""The default classifier: kernel ridge regression on the features of contour and skeleton."""

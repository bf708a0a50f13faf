"""Shapeyard in the manner of scikit-learn."""

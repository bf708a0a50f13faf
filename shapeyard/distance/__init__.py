"""The edit-distance and path-distance kernels."""

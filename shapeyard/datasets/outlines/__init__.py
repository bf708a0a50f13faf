"""Step 3, for coordinates: rings of points become a mask, with its place and its unit."""

"""Step 3, for images: stored values become a raster, and a raster a mask or regions."""

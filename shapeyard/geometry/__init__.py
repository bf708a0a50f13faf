"""From a mask to its contour, chain code, pruned skeleton and paths. Arrays in, arrays out."""

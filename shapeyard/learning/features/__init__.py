"""Fixed-length features of a shape: soft histograms on fixed grids, so nothing is fitted."""

"""HDF5 and CSV: shards, result files and models."""

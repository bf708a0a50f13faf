"""Where a store keeps its bytes: in a folder or in a bucket, behind one interface."""

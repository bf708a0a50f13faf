"""Step 5: where labels come from, which is tables, the files themselves, folders or names."""

"""Step 2: what each file is, and which files hold the shapes."""

"""From users' files to labelled shapes."""

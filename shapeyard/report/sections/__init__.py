"""What each section of the report shows. Every list has a limit, which bounds the page."""

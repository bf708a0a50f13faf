"""`review.html`, the page on which a person labels and corrects shapes."""

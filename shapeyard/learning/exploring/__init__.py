"""What can be learned of a set without labels: its groups, odd shapes, map, and what to ask."""

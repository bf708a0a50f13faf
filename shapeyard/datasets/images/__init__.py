"""The former place of `pixels`."""

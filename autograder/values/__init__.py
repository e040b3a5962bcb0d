"""Encoding, comparing and showing the values that answers give. Nothing here calls the system."""

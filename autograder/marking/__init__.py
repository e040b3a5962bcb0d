"""Testing, comparing with the reference and naming mistakes. No database, no printing."""

"""Testing a notebook, comparing with the reference and naming mistakes. No database, no printing."""

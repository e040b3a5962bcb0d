"""Reading a notebook, and repairing it against its master. Nothing here runs code."""

"""The code that runs confined, and the fork server that confines it."""

"""Every subclass and rebinding of nbgrader. Start reading at install.py."""

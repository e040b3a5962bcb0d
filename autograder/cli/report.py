"""The subcommand that writes the class report."""

"""The subcommands that take work from an LMS, and give marks back."""

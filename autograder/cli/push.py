"""The subcommands for grading on push."""

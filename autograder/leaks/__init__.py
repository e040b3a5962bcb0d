"""Search the files meant for students for solutions, hidden tests and the seed."""

"""Work that travels by git: student repositories, a server's hook, and collecting."""

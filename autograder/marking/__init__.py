"""One notebook to one result, and the pool of workers. No database, no printing."""

"""Run student code in a sandbox, from which only data of bounded size comes back."""

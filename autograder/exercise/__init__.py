"""One exercise: the author's kit, the hidden tests and slips, and a score for one answer."""

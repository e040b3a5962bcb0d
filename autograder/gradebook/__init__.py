"""Hand-ins, stored results, and the grade that follows from them."""

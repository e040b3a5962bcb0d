"""Every answer of the course, derived in sympy. One module a lesson."""

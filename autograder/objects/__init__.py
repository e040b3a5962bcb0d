"""Objects that stay in the sandbox, and the handles through which a hidden test uses them.

A `Link` on the trusted side sends each step to a `Keeper` beside the student's code. Steps go in as
pickles. Replies come out only as data.
"""

"""The formgrader, made to show foldlab's grades and to keep a student's text inert."""

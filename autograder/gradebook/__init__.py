"""Everything that touches nbgrader: its commands, its gradebook and its folders."""

title: Why a ReLU network needs its bend

# Hidden inputs and exam papers follow from the seed. Keep it from students.
seed: 20270102

assignments: {}

# For each cell, and each hidden test's calls.
limits:
  cpu_seconds: 5
  wall_seconds: 30
  memory_mb: 2048
  disk_mb: 256

title: Why a ReLU network needs its bend

# Secret inputs and exam papers follow from the seed. Keep it from students.
seed: 20270102

# For nbgrader's exchange: release_assignment, fetch_assignment, submit and collect.
course_id: foldlab
# exchange: /srv/nbgrader/exchange

# The gradebook is gradebook.db in this folder, unless you name another.
# db_url: postgresql://staff@localhost/gradebook

# Due dates are read in this zone.
# time_zone: Europe/Berlin

# Late work loses this share of its mark for each day begun.
# late:
#   percent_per_day: 10
#   grace_minutes: 15

assignments:
  01_collapse:
    # due: 2027-03-31 17:00
    # extensions:
    #   s0042: 2027-04-07 17:00
  02_xor:
  03_gradient:
  04_regions:
  05_depth:
  06_training:
  07_exam:
    withhold: true  # a push does not show its marks before the due date

# For each cell, and each hidden test's calls.
limits:
  cpu_seconds: 5
  wall_seconds: 30
  memory_mb: 2048
  disk_mb: 256

title: My course

# Secret inputs follow from the seed. Keep it from students.
seed: 20270102

# For nbgrader's exchange: release_assignment, fetch_assignment, submit and collect.
course_id: my_course
# exchange: /srv/nbgrader/exchange

# The gradebook is gradebook.db in this folder, unless you name another.
# db_url: postgresql://staff@localhost/gradebook

# Due dates are read in this zone.
# time_zone: Europe/Berlin

# Late work loses this share of its mark for each day begun.
# late:
#   percent_per_day: 10
#   grace_minutes: 15

# To take an assignment out of the release and the totals, delete its line and run foldlab build.
assignments:
  lab1:
    # due: 2027-03-31 17:00
    # extensions:
    #   s0042: 2027-04-07 17:00

# For each cell, and each hidden test's calls.
limits:
  cpu_seconds: 30
  wall_seconds: 30
  memory_mb: 2048
  disk_mb: 256

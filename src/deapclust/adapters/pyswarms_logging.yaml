# A logging configuration that changes nothing; see swarm.py.
version: 1
incremental: true

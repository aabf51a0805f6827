"""Supervisor Studio. The `studio` command is its public face; these modules are internal."""

"""The commands that change a team without a gesture."""

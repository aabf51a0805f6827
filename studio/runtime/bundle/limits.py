"""What a bundle holds at most, and the name of the project in it."""

PROJECT = "project.json"
MOST_FILES = 10_000
MOST_BYTES = 10**9
"""Of all files together, unpacked."""
IN_WORDS = f"{MOST_FILES:,} files or {MOST_BYTES // 10**9} GB"

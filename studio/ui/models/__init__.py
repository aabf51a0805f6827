"""Choosing models: a server, the built-in one, or rehearsal."""

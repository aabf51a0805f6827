"""Runs teams: performs their effects, and keeps their history, keys and grants."""

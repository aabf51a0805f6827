"""Compares and sorts the records of a list."""

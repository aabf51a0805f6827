"""Reads tables, and the numbers and dates that people write in them."""

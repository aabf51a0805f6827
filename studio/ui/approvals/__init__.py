"""Puts what runs ask to the user."""

"""Tells what a run did, for the window and the report: a tree on a time axis, and each step as a story."""

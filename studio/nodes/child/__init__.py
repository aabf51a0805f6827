"""The processes that run a Python node's code."""

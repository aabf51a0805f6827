"""The processes that run the user's code, for the Python node and for Python functions."""

"""Each module builds the same graphs in one framework, as that framework's own manual advises.

A builder takes bodies from `bodies.py`, and gives an async function that runs the graph on a number.
"""

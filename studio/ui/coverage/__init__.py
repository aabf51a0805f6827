"""Marks on the canvas what no test case has been through."""

"""Writes Markdown as Word and Excel files."""

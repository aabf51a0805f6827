"""The project file: its format, edits, checks and layout."""

"""The panel that edits whatever is selected."""

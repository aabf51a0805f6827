"""The first page: templates and recent projects."""

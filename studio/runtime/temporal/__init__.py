"""Runs on a Temporal server: the workflow, its workers, and the link to both. See docs/temporal.md."""

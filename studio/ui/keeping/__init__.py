"""Keeps projects: files, unsaved edits, versions and bundles."""

"""Builds the installers. `packaging/build` runs it, and docs/releasing.md describes it."""

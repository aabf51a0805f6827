"""The inspector's page for an extension, its trial, and the parts that some kinds add to it."""

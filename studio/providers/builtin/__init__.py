"""The built-in model: real inference on this computer, with no account."""

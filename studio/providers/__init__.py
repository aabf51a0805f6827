"""Model APIs, the rehearsal stand-in and the built-in local model."""

"""What the tools share that fetch an address which a model chose."""

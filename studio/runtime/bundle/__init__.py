"""A project with its documents and skills as one zip, to hand to somebody else."""

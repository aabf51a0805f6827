"""Python that a project names as `module:name`: it runs in the program that built the team, or in a host."""

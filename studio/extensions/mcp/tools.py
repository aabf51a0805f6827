"""What a server offers, as tools for an agent and as a description for the window."""

"""A team as an A2A agent, over JSON-RPC. All of it speaks 1.0, and `old` translates for 0.3."""

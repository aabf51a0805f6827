"""The canvas on which a team is drawn."""

"""Uses the window and `studio serve` for a long time, and looks for whatever piles up."""

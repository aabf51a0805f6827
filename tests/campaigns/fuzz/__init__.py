"""Feeds each parser mutated examples: `python -m tests.campaigns.fuzz --seed N --count N`."""

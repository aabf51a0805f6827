"""The fault drill: choosing what goes wrong, and reading what the team did about it."""

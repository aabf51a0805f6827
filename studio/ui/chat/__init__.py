"""The chat with the team: questions, answers and what comes with them."""

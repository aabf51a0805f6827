"""Draft with words: a model fills a small plan, and code builds a team from it."""

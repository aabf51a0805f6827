"""The Tests page: a project's cases, their results, and two versions side by side."""

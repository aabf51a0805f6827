"""Running a team from the window, and watching it."""

"""Takes each limit from just below to far past, in a process that may use 1 GB."""

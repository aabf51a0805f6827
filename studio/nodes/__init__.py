"""The kinds of node. A module here that defines `KIND` is one."""

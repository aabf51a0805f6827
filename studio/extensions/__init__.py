"""Abilities that are attached to an agent. A module here that defines `KIND` is one."""

"""The Share menu: serves the open team, and shows how other programs use it."""

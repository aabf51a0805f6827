"""What the nodes that send HTTP requests share."""

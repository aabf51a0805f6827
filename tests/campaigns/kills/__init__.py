"""Kills the product at random moments, and checks from outside that nothing is lost or done twice."""

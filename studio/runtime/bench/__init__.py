"""The test bench and the fault drill: runs in a harness, their checks and their scores."""

"""Measures the real window beside a bare one, on a display of its own: python -m benchmarks.window"""

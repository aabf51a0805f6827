"""Measures Knowledge: python -m benchmarks.knowledge"""

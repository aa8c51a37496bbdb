"""Drives and crowds with known answers, for the demo, tests and benchmarks."""

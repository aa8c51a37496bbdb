"""Drives with known answers, for the demo, tests and benchmarks, and to train the default estimator on."""

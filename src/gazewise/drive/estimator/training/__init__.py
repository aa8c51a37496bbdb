"""Trains the estimator's weights on simulated drives. This alone needs PyTorch."""

"""Angles and chain inference, as pure functions that know nothing of cars or crowds."""

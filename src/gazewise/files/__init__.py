"""Plumbing that knows nothing of gaze: tables, settings, archives, live input and safe output."""

"""What is learned from drives, as files: calibrations, live trackers and trained models."""

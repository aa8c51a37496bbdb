"""The default method: summarise the drive as clusters, name them, and follow the frames. See docs/estimator.md."""

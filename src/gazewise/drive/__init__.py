"""From a driver's uncalibrated angles to cabin zones."""

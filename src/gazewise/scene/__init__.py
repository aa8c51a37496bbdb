"""All that concerns pedestrians, from a street video to head directions."""

"""From a street video to tracked heads. Needs the `video` extra."""

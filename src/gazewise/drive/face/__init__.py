"""From a cabin camera's video to head pose and gaze. Needs the `face` extra."""

"""From a cabin camera's video to head pose and gaze. All but `seats` needs the `face` extra."""

"""The shell and the look that every report shares."""

"""What users bring for scenes: heads, tracks, sites and saved models."""

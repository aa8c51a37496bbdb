"""The public entry points: one drive, a study of many, one scene."""

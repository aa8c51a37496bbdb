"""From tracked heads to head directions, learned from one scene."""

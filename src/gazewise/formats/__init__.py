"""What users bring for drives: logs, column maps, packets, cabins, windows and labels."""

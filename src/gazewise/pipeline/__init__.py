"""The entry points for a drive, a study and a stream, and their results."""

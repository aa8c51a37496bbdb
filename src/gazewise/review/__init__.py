"""The page that checks and corrects a drive: its questions, its server, and keeping the results up to date."""

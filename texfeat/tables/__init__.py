"""Feature tables: their rows, and their three formats on disk."""

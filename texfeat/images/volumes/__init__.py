"""Volumes: their geometry, one reader to a format, and what they mean as masks."""

"""From sources and settings to rows of features, in memory or in a file."""

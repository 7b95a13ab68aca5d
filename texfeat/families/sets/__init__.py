"""Named sets of the families' statistics, most with the names and conventions of a standard."""

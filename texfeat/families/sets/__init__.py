"""Named sets that give the families' statistics the names and conventions of a standard."""

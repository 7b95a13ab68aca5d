"""From any source to labelled rows, with their features, groups and split."""

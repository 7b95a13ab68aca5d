"""From folders, manifests and arrays to sources: each an image with its mask and labels."""

"""Texture maps: a feature at every pixel, from the window round it."""

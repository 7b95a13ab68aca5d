"""Classifying pixels: from label images to rows and folds, and from a model to a class map."""

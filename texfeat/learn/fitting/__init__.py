"""The recipe and the classifiers, fitted to some rows."""

"""scikit-learn estimators, one to a file."""

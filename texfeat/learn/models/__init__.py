"""Training a model, storing it, and predicting with it."""

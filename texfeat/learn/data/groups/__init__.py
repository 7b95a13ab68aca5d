"""Which rows are related, and so must share a fold."""

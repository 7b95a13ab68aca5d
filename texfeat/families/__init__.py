"""The feature families, one to a file. `catalogue` lists them."""

"""One reader for each kind of file. `table` says which reads what."""

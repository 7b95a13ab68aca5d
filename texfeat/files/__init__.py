"""Writing files whole, knowing texfeat's own, and reading sheets."""

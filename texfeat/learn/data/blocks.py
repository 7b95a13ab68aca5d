"""A block is the columns of one family, by its label, or else one of these."""

# The block of a manifest's own columns, which only stacking uses, and that of a plain table's.
COLUMNS, OTHER = "columns", "other"

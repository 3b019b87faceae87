"""A table's column as values of one kind."""

"""A comparison over several test sets: each evaluated alone, and then their mean."""

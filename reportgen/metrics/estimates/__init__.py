"""What a metric is, and the one route from its derivatives to a variance and an interval."""

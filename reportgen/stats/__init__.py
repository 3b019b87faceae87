"""What a metric is, and the one route from its gradient to a variance and an interval."""

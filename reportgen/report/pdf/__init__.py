"""The PDF, made in a process of its own so that WeasyPrint loads while the metrics are computed."""

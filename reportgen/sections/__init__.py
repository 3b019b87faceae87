"""Results and summaries in, the content of the report's sections out. Nothing here draws or lays out."""

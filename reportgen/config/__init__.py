"""The config: its keys, its YAML, and the files that it names."""

"""Test sets that are too large for memory, read and measured a partition at a time on a Dask cluster."""

"""Matching the rows of several files."""

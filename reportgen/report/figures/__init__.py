"""Computed values in, matplotlib figures out."""

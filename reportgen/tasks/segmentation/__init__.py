"""Anomaly segmentation: maps against masks."""

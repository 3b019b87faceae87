"""Paired tests, the recommendation, the verdict and the notes."""

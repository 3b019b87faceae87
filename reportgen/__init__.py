"""Compare models from their predictions and write a review-ready report."""

__version__ = "0.1.0"

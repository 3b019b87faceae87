"""Measuring a task's models, and gathering the results."""

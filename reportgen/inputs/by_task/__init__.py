"""Telling the task, and one reader for each task's labels and outputs."""

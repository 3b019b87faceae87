"""One folder for each task, and what several of them share."""

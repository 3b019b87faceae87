"""What is kept of a model for drawing, which is small whatever the number of rows."""

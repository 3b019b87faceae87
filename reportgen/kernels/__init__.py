"""What is counted from scores: the ranking, areas, curves, confusion and calibration. Arrays in, numbers out."""

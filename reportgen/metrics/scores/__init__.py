"""What is counted from scores and decisions: curves, areas, operating points, calibration and confusion."""

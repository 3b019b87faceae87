"""The history of runs, and the gate."""

"""Each task's catalogue of metrics, and the case that they are computed on."""

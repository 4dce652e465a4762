"""The speed of Stream Load output, without a cluster."""

"""Times Penstock beside other data movers. bench/run starts it."""

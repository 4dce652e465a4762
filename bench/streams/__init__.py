"""Benchmarks of streams: see README.md."""

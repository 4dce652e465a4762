"""Database servers and network faults for tests and benchmarks, using only the standard library."""

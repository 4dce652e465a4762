"""Programs that run inside a peer's environment, where its library is installed."""

"""Plumbing that knows nothing of tables or networks: streams, configs, the cache, and the guard on outputs."""

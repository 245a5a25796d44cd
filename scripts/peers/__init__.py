"""Runs memlane and other retrieval engines side by side; see docs/performance.md."""

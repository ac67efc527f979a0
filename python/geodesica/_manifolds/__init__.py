"""Paths, distances and statistics, on any manifold."""

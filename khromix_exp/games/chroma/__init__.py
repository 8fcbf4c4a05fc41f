"""Chroma, the cube game: rules, solver and play."""

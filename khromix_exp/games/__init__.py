"""The two games, each with pure rules under a window."""

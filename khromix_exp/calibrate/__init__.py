"""Fitting the onset model to a lab's own marks."""

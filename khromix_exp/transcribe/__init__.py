"""Scoring recordings that were made by any tool."""

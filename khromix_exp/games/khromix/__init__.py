"""Khromix, the card game: rules, bots and the table."""

"""Recognising words from a speaker's own examples, in any language."""

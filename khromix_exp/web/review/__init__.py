"""The local page for checking answers by ear and eye."""

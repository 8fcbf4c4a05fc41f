"""Other tools' files: cells, then which column is which, then values, then trials."""

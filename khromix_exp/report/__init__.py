"""report.html: one file with its plots and styles inside."""

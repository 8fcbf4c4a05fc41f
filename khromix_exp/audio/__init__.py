"""Reading recordings, and mixing their channels."""

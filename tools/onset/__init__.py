"""Training the onset model. See docs/onset-model.md."""

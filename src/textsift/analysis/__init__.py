"""A model and data to plain results."""

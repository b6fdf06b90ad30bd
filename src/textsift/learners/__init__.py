"""Features to raw scores."""

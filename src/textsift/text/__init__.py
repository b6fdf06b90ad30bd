"""Text to tokens to sparse features."""

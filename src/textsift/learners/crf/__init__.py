"""A linear-chain conditional random field."""

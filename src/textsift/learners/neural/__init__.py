"""Networks in PyTorch. Only `options` may be imported without it."""

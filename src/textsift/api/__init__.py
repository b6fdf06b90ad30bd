"""The public functions. Each composes the layers below it."""

"""Pretrained transformers, frozen or fine-tuned."""

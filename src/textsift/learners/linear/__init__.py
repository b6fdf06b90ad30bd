"""Linear models over word and character n-grams."""

"""Goes on fitting a linear model to rows that are seen once, in bounded memory."""

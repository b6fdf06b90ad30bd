"""One reader for each file format. Each turns a source into a table."""

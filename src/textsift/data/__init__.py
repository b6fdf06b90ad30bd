"""Files and frames to examples; results to files."""

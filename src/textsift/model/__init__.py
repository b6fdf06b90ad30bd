"""A scorer, its calibration and its decision rule; and their file."""

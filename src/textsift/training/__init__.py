"""Folds, search and calibration, written once for every learner."""

"""Naive Bayes, logistic regression and ridge regression on a matrix of counts."""

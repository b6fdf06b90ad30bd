"""Faster stand-ins for scikit-learn's vectorisers, and textsift's models as estimators."""

from sklearn.feature_extraction.text import TfidfTransformer

from textsift.sklearn.estimators import TextClassifier, TextRegressor
from textsift.sklearn.vectorizers import CountVectorizer, TfidfVectorizer

__all__ = [
    "CountVectorizer",
    "TextClassifier",
    "TextRegressor",
    "TfidfTransformer",
    "TfidfVectorizer",
]

"""Generalised Bayes: tempered and robust posteriors, and learning how far to trust a model."""

"""Mixtures of a von Mises with a second component, sampled in Stan."""

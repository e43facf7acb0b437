"""Importance sampling from Laplace fits: the quick engine for models that quadrature cannot take."""

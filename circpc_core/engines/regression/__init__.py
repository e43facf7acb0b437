"""Regression on both samplers, with subjects integrated out. A point is μ, z, w = log τ and the coefficients."""

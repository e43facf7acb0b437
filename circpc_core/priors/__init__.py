"""Priors on the concentration and the mean direction. Nothing here knows about data."""

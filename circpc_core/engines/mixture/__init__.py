"""Mixtures of von Mises peaks, with or without a uniform background, on the quick engine and in Stan."""

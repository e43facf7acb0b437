"""The smooth curve, by importance sampling and in Stan."""

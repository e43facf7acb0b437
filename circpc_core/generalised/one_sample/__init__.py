"""Learning, from held-out angles, how far to trust one sample's model: the rate η and the β-loss's b."""

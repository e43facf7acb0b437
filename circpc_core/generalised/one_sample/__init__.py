"""Learning, from held-out angles, how far to trust one sample's model: the rate η and the β-loss's b."""

from circpc_core.generalised.one_sample.learning import LearnedRate, discounts, learn_rate

__all__ = ["LearnedRate", "discounts", "learn_rate"]

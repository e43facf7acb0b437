"""The exact engine: quadrature over the mean direction and the concentration.

The likelihood is integrated over μ once, at concentration nodes placed where the posteriors lie.
Each prior is then only a set of weights on those nodes.
"""

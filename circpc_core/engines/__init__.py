"""Two engines, quadrature and Stan, that give the same kind of posterior."""

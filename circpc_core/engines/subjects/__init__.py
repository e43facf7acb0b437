"""The two-level model: angles gather about their subject's own direction, and those about a common one."""

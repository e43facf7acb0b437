"""The Stan engine: its toolchain, its build cache and its runs."""

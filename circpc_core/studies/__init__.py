"""The papers' experiments, as seeded functions that return tables."""

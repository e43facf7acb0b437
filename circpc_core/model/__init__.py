"""What is fitted: a shape, a prior and a loss. Nothing here knows how."""

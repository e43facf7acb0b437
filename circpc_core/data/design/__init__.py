"""What a row is: independent, one of a subject's, or a step in a series."""

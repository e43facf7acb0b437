"""From a table to a sample of angles."""

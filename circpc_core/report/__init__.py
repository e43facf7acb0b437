"""The HTML report of an analysis, and the script that reproduces it."""

"""One file a lesson, with its numbers and pictures. Its `view` takes the settings of its controls."""

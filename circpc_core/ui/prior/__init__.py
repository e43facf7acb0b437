"""The parts of the Prior page."""

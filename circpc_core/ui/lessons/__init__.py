"""What the lessons share on the page."""

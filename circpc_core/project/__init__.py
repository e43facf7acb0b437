"""Everything that a user has chosen, and keeping it in a link or a project file."""

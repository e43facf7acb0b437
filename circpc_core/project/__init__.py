"""What a user has said about their prior, and keeping it in a link or a project file."""

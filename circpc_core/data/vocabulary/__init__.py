"""What people write in cells and in the names of columns."""

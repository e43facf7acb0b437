"""The lessons' pictures: the working pages' style, in type that reads from the back of a room."""

"""Video, to and from the records of the other packages."""

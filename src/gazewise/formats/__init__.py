"""Files and packets, to and from the records of the other packages."""

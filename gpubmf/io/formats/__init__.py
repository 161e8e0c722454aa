"""One module for each format, with its reader and, if it has one, its writer."""

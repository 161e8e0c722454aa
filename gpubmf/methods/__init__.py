"""The published methods, one to a file or folder."""

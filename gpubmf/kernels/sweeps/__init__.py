"""Steps that are sequential by nature. They are written once, and compiled for the host."""

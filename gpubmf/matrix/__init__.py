"""`BitMatrix`, its labels, and the door for the arrays of users."""

"""The format of a text file, on positive evidence.

A format is chosen if its first lines show what is particular to it, and show that for no other
format. Otherwise the error sets out the readings, each with the option that selects it.
"""

"""Pair lists: a line for each one, with its row, its column and perhaps its value. Ids are text."""

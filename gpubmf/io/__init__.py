"""Matrices and tables in files. What users wrote stays text in each of them."""

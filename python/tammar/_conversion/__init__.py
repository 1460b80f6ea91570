"""Converts values, types and DataFrames between Python and Arrow."""

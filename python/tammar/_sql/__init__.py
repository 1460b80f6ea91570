"""Translates SQL, in DuckDB's dialect, into engine expressions."""

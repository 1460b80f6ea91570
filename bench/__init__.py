"""TPC-H on Tammar, beside DuckDB and Polars."""

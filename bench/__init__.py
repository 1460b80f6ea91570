"""TPC-H and TPC-DS on Tammar, beside DuckDB and Polars."""

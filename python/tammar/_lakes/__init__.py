"""Plans Iceberg and Delta tables with their own libraries, for the engine's Parquet reader."""

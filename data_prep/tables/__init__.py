"""Raw reviews from tables: CSV, TSV, xlsx, Parquet, JSON, JSONL and lines of text."""

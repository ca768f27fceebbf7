"""Reading, checking and writing review data."""

"""Files whose cells have types of their own: Parquet, workbooks and JSON Lines."""

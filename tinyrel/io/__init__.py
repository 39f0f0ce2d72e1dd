"""Files, tables, workbooks and downloads. Nothing here knows what an instance is."""

"""Sources that hold their cells as data: workbooks, delimited text, markup and DataFrames."""

"""Files to batches of rows and back, with every column."""

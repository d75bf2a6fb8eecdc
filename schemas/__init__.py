"""What the data is: records, errors, and the readers of text files, tables and releases."""

"""The corpus on disk. All SQL is here, behind a class for each table; `database.Store` holds them."""

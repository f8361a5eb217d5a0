"""A type for each table's rows. The store derives its tables and their comments from these."""

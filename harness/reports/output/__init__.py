"""A report as tables, plots, a page and CSV files."""

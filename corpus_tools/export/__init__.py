"""Exports to other toolkits and editors."""

"""The recipes that make what ships with the package: weights and the demo bulletins."""

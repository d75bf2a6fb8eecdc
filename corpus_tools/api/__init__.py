"""The classes of the Python API. Their methods load the heavy libraries only when they are called."""

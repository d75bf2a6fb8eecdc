"""Changing segments, and logging who did it. The build and review both rest on this."""

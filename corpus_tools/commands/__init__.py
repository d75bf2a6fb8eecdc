"""The commands. Each imports what it needs when it runs, so that `corpus --help` loads almost nothing."""

"""The build: finding recordings, decoding them, fitting the profile, and committing each one."""

"""Finding and reading what the user brings: recordings with transcripts, manifests, and tables of metadata."""

"""The build: planning the work, decoding, adapting the acoustic model, and committing each recording."""

"""Text to phones: normalisation, pronunciation rules and lexicons."""

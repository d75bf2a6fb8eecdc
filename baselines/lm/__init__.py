"""N-gram language models: estimating them, their ARPA files, and scoring text."""

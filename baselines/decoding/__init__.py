"""One decoder for the HMMs and the CTC networks."""

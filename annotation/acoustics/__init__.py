"""The acoustic models: speech detection, phone posteriors and HMMs."""

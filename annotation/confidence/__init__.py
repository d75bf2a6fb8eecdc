"""Estimating from the phone posteriors how likely each aligned word is to be wrong."""

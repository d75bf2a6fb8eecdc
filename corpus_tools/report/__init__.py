"""The report: one HTML file about a corpus or a release."""

"""Cutting a verified alignment into segments, each with a status and a reason."""

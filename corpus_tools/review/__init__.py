"""What a person does to a corpus: the review page, the audit, and files corrected in Praat or ELAN."""

"""Work done with models and data: labelling, comparing, auditing and reporting."""

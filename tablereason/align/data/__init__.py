"""Tables to training samples."""

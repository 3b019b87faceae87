"""Which file plays which part, and which of its columns has which role."""

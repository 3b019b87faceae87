"""Binary classification."""

"""Files in, aligned and validated arrays out."""

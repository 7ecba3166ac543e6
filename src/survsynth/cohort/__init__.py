"""The table: reading, its dictionary, checks, the disclosure guard and writing back."""

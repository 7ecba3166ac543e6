"""What holds for every patient: the language of rules, and how they are found and kept."""

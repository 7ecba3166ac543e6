"""What holds for every patient: the language of rules, finding them in real rows, and keeping them in synthetic ones."""

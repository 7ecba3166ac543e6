"""The command line: the parser, and what each command does with its arguments."""

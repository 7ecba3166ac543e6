"""What protects patients, and the attacks that test it."""

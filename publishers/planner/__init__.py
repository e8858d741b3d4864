"""What all destinations decide alike: which pages moved, and when to stop."""

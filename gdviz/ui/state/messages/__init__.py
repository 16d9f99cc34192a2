"""What the window tells the user, and in what order."""

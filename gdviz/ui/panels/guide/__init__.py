"""What greets and guides a new user: the welcome screen and the manual."""

"""What any plot can do: fill its view, and leave the window as a figure."""

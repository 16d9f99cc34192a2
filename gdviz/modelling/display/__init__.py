"""What the window draws and writes of a run, worked out without Qt."""

"""The command line. Only `gdviz [FILE]` starts the window."""

"""Raw date cells as days and their parts, in each export. `layouts` says which they read."""

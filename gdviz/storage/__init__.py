"""The model and project files, and the migration of their older versions."""

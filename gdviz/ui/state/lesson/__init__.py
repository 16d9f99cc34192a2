"""Taking a lesson, and writing one."""

"""The work on one table, as it is saved and carried over to a changed one."""

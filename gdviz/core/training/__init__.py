"""Running a solver, and the record of its iterates."""

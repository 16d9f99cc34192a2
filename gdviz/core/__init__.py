"""The mathematics, in NumPy and SciPy. Knows no files, names or widgets."""

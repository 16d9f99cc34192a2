"""The cost functions, apart from the solvers that minimise them."""

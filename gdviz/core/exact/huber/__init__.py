"""The optimum of the Huber loss, whose Hessian jumps as rows cross δ, and a δ to suit a table."""

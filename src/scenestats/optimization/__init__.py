"""Adam, the training loop, convergence tests and the accelerated gradient method."""

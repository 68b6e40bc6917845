"""Convolution and its adjoint, the array backend and the thread pool."""

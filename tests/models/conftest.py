import pytest


@pytest.fixture
def compute_loss():
    """The training objective; the score of a density model is its likelihood instead."""
    return lambda model, X: getattr(model, "compute_loss", lambda X: -model.score(X))(X)

import numpy as np
import pytest
import recorded

CASES = dict(recorded.cases())


@pytest.mark.parametrize("name", CASES)
def test_the_scores_have_not_moved(name):
    """The tolerance allows for another processor's BLAS, where solvers stop a step apart."""
    np.testing.assert_allclose(CASES[name](), np.load(recorded.FILE)[name], atol=0.03)

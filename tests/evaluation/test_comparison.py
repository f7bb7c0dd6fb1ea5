import numpy as np
import pytest
from scipy import stats

from mtmkl.evaluation.significance import paired_test
from mtmkl.tables.by_split import PAPER_MEAN_AP

# Two columns of the paper's Table 1.
B_AVE = np.array([4949, 4845, 4893, 4963, 4862, 4908, 4875, 4866, 4937, 4994]) / 1e4
M_2MKL = np.array([5033, 4926, 4945, 5004, 5000, 5029, 5012, 4970, 5067, 5030]) / 1e4


def test_the_papers_printed_table():
    test = paired_test(M_2MKL - B_AVE, train=1764, validation=1763, test=3527)
    assert test.splits_won == 10
    assert test.t == pytest.approx(7.385, abs=5e-4)
    assert test.p == pytest.approx(stats.ttest_rel(M_2MKL, B_AVE).pvalue)
    assert test.t_corrected == pytest.approx(2.23, abs=5e-3)
    assert test.t_corrected_train_only == pytest.approx(1.61, abs=5e-3)
    assert test.p_corrected == pytest.approx(2 * stats.t.sf(test.t_corrected, df=9))
    assert (round(test.p_corrected, 3), round(test.p_corrected_train_only, 3)) == (0.053, 0.141)
    assert PAPER_MEAN_AP["M_2mkl"] == round(M_2MKL.mean(), 4)
    assert PAPER_MEAN_AP["B_ave"] == round(B_AVE.mean(), 4)


def test_the_corrected_test_keeps_its_level_where_its_derivation_is_exact():
    """Each sample has a difference of its own, whatever was learnt, with a true mean of zero."""
    rng = np.random.default_rng(0)
    data = np.repeat(rng.normal(size=(3000, 1, 80)), 10, axis=1)
    by_split = rng.permuted(data, axis=2)[..., :40].mean(axis=2)
    tests = [paired_test(differences, train=20, validation=20, test=40) for differences in by_split]
    p_values = [(test.p, test.p_corrected, test.p_corrected_train_only) for test in tests]
    plain, corrected, train_only = np.less(p_values, 0.05).mean(axis=0)
    assert corrected == pytest.approx(0.05, abs=0.012)
    assert train_only < 0.025 and plain > 0.4


@pytest.mark.parametrize("differences", [[0.1], [0, 0, 0], [0.3 - 0.2, 0.1, 0.8 - 0.7]])
def test_without_variation_there_is_no_test_and_a_reason(differences):
    test = paired_test(differences, train=1, validation=1, test=2)
    assert (test.t, test.p, test.t_corrected, test.p_corrected) == (None,) * 4
    assert test.note

import numpy as np
import pytest
from scipy import stats

from mtmkl.evaluation.significance import paired_test
from mtmkl.tables.by_split import PAPER_MEAN_AP

# Two columns of the paper's Table 1.
B_AVE = np.array([4949, 4845, 4893, 4963, 4862, 4908, 4875, 4866, 4937, 4994]) / 1e4
M_2MKL = np.array([5033, 4926, 4945, 5004, 5000, 5029, 5012, 4970, 5067, 5030]) / 1e4


def test_the_papers_printed_table():
    test = paired_test(M_2MKL - B_AVE, test_to_train=3527 / 1764)
    assert test.splits_won == 10
    assert test.t == pytest.approx(7.385, abs=5e-4)
    assert test.p == pytest.approx(stats.ttest_rel(M_2MKL, B_AVE).pvalue)
    assert test.t_corrected == pytest.approx(1.61, abs=5e-3)
    assert test.p_corrected == pytest.approx(2 * stats.t.sf(test.t_corrected, df=9))
    assert PAPER_MEAN_AP["M_2mkl"] == round(M_2MKL.mean(), 4)
    assert PAPER_MEAN_AP["B_ave"] == round(B_AVE.mean(), 4)


@pytest.mark.parametrize("differences", [[0.1], [0, 0, 0], [0.3 - 0.2, 0.1, 0.8 - 0.7]])
def test_without_variation_there_is_no_test_and_a_reason(differences):
    test = paired_test(differences, test_to_train=2)
    assert (test.t, test.p, test.t_corrected, test.p_corrected) == (None,) * 4
    assert test.note

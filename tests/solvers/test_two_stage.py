"""Out-of-fold scores, the second stage and streamed scoring."""

import numpy as np
from mkl_problems import make_problem, recomputed_gap, scores_of
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC

from mtmkl.kernels.output import OutputKernels, output_kernel
from mtmkl.methods.paper.exact import ExactMKL
from mtmkl.solvers.mkl import solve_paths
from mtmkl.solvers.path import Options
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks

KERNELS, TARGET, _ = make_problem(0, n=90)
LABELS = np.where(TARGET[:, None] > [-0.4, 0, 0.6], 1, -1)
LABELS[::7, 1] = 0
FOLDS = np.arange(90) % 3


def out_of_fold_scores(kernel, labels, Cs, folds, tol=1e-3):
    tasks = Tasks.classification(labels.T)
    problem = ExactMKL(None, KernelStack.of([kernel]), tasks, Options(2, tol))
    return problem.svms_on_mean(Cs, folds).scores


def test_out_of_fold_scores_are_libsvm_on_the_other_folds():
    kernel, Cs = sum(KERNELS), [0.5, 2, 8]
    scores = out_of_fold_scores(kernel, LABELS, Cs, FOLDS, tol=1e-8)
    for task, fold in np.ndindex(3, 3):
        train, held_out = (fold != FOLDS) & (LABELS[:, task] != 0), fold == FOLDS
        libsvm = SVC(kernel="precomputed", C=Cs[task], tol=1e-8)
        libsvm.fit(kernel[np.ix_(train, train)], LABELS[train, task])
        expected = libsvm.decision_function(kernel[np.ix_(held_out, train)])
        assert_allclose(scores[held_out, task], expected, atol=1e-4)


def test_a_fold_s_labels_leave_no_trace_in_its_scores():
    flipped = np.where(FOLDS[:, None] == 0, -LABELS, LABELS)
    plain, changed = (out_of_fold_scores(KERNELS[0], y, 1.0, FOLDS) for y in (LABELS, flipped))
    assert_array_equal(plain[FOLDS == 0], changed[FOLDS == 0])
    assert not np.allclose(plain, changed)


def test_the_second_stage_solves_the_dense_problem_without_a_class_s_own_output():
    scores = out_of_fold_scores(sum(KERNELS) / 4, LABELS, 1.0, FOLDS)
    kernels = np.array(KERNELS + [output_kernel(column) for column in scores.T])
    outputs, tasks = OutputKernels.literal(scores), Tasks.classification(LABELS.T)
    problem = ExactMKL(None, KernelStack.of(KERNELS), tasks, Options(2, 1e-3), outputs=outputs)
    paths = solve_paths(problem.stack, tasks, [2.0], problem.options, problem.allowed)
    solutions = [path[0] for path in paths]
    for task, solution in enumerate(solutions):
        others = kernels.copy()
        others[4 + task] = 0
        assert solution.weights[4 + task] == 0
        assert recomputed_gap(solution, others, LABELS[:, task], 2.0, 2) <= 1.01e-3
    streamed = problem.solve([2.0])[0].score_blocks(kernel[:10] for kernel in kernels)
    assert_allclose(streamed.T, [scores_of(solved, kernels)[:10] for solved in solutions])

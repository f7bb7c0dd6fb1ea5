"""Line plots: the methods against training size, time, norm and scale."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from mtmkl.datasets.wording import counted
from mtmkl.methods import registry
from mtmkl.report.figures import style
from mtmkl.report.figures.style import INK
from mtmkl.tables.by_size import SIZE_TITLE, mean_accuracy, means_by, study, with_p
from mtmkl.tables.run import Run, method_title

ACCURACY_TITLE = "Balanced test accuracy (%)"
ERROR_BARS: dict[str, Any] = {"elinewidth": 0.7, "capsize": 1.5}
POINTS = 40  # of a curve of convergence


def accuracy(run: Run) -> pd.DataFrame:
    return mean_accuracy(run)[["method", "train_per_class", "accuracy", "accuracy_sd"]]


def draw_accuracy(table: pd.DataFrame) -> Figure:
    return _against_size(table, 100 * table["accuracy"], ACCURACY_TITLE, 100 * table["accuracy_sd"])


def training_time(run: Run) -> pd.DataFrame:
    return mean_accuracy(run)[["method", "train_per_class", "seconds"]]


def draw_training_time(table: pd.DataFrame) -> Figure:
    figure = _against_size(table, table["seconds"], "CPU seconds for one fit (log scale)")
    figure.axes[0].set_yscale("log")
    _plain_log_ticks(figure.axes[0].yaxis)
    return figure


def block_norm(run: Run) -> pd.DataFrame:
    """The effect of the slides' p, the norm on the blocks of w."""
    columns = ["block_norm", "accuracy", "seconds", "validation_accuracy", "kernels"]
    means = means_by(study(run, "block_norm", columns), "block_norm", kernels=("kernels", "mean"))
    return with_p(means).drop(columns=["seconds", "splits"])


def draw_block_norm(table: pd.DataFrame) -> Figure:
    title = "p, the norm on the blocks of w (1: few kernels; 2: their sum)"
    figure, axes = _line_axes("", ACCURACY_TITLE)
    below = figure.add_axes((0, -0.55, 1, 0.48), sharex=axes, xlabel=title)
    wide = table.pivot(index="block_norm", columns="train_per_class")
    for size, look in style.looks(wide["accuracy"].columns[::-1]).items():
        axes.plot(100 * wide["accuracy", size].to_numpy(float), label=str(size), **look)
        below.plot(wide["kernels", size].to_numpy(float), **look)
    # Evenly spaced, since the values of interest crowd near 1.
    below.set_xticks(range(len(wide)), [f"{norm:g}" for norm in wide.index])
    below.set(ylabel="Kernels that\nkeep a weight", ylim=(0, 1.1 * below.get_ylim()[1]))
    below.yaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    below.grid()
    axes.tick_params(labelbottom=False)
    style.legend_beside(axes, "Training samples\na class, at most")
    return figure


def convergence(run: Run) -> pd.DataFrame:
    """Each curve's mean over splits, from when all have begun until all have ended."""
    points = study(run, "convergence", ["kernels", "seconds", "accuracy"])
    rows = []
    for (method, kernels), curve in points.groupby(["method", "kernels"]):
        splits = curve.groupby("split")
        first = max(splits["seconds"].min().max(), 1e-6)
        times = np.geomspace(first, max(curve["seconds"].max(), first), POINTS)
        curves = [np.interp(times, split["seconds"], split["accuracy"]) for _, split in splits]
        mean = np.mean(curves, axis=0)
        rows += [(method, kernels, *point) for point in zip(times, mean, strict=True)]
    return pd.DataFrame(rows, columns=["method", "kernels", "seconds", "accuracy"])


def draw_convergence(table: pd.DataFrame) -> Figure:
    figure, axes = _line_axes("CPU seconds (log scale)", ACCURACY_TITLE)
    most_first = table.sort_values("kernels", ascending=False, kind="stable")
    for (method, count), rows in most_first.groupby(["method", "kernels"], sort=False):
        name = counted(count, "kernel")
        look = {"label": f"{name}, stochastic"}
        if method == "obscure_dual":
            look = {"label": f"{name}, dual", "color": INK, "linestyle": "--"}
        axes.semilogx(rows["seconds"], 100 * rows["accuracy"], marker="o", markevery=[-1], **look)
    _plain_log_ticks(axes.xaxis)
    style.legend_beside(axes)
    return figure


def output_scale(run: Run) -> pd.DataFrame:
    """The gain of the paper's second stage against the scale of its output kernels."""
    rows = [
        (method, scale, ap, ap - run.by_class(baseline).loc[sweep.split].mean(), baseline)
        for sweep in run.scale_sweeps
        for method, curve in zip(sweep.methods, sweep.mean_ap, strict=True)
        for baseline in [_compared_with(method, run)]
        for scale, ap in zip(sweep.scales, curve, strict=True)
    ]
    gains = pd.DataFrame(rows, columns=["method", "scale", "ap", "gain", "baseline"])
    return gains.groupby(["method", "scale"], sort=False, as_index=False).agg(
        ap=("ap", "mean"),
        gain=("gain", "mean"),
        standard_error=("gain", "sem"),
        baseline=("baseline", "first"),
    )


def draw_output_scale(table: pd.DataFrame) -> Figure:
    figure, axes = _line_axes("Factor on every output kernel", "Gain in mean AP")
    axes.set_xscale("log")
    axes.axhline(0, color=INK, linewidth=0.6)
    axes.axvline(1, **style.DOTTED)
    axes.text(1, 1.01, "as in the paper", ha="center", transform=axes.get_xaxis_transform())
    for method, look in style.looks(table["method"]).items():
        curve = table[table["method"] == method].sort_values("scale")
        bars = curve["standard_error"].fillna(0)
        name = f"{method} over {curve['baseline'].iloc[0]}"
        axes.errorbar(curve["scale"], curve["gain"], bars, label=name, **ERROR_BARS, **look)
    scales = table["scale"].unique()
    axes.set_xticks(scales, [f"{scale:g}" for scale in scales])
    axes.minorticks_off()
    style.legend_beside(axes)
    return figure


def _compared_with(method: str, run: Run) -> str:
    ablation = str(registry.row(method).ablation)
    if ablation in run.board.scores and not run.settings["paper_comparison"]:
        return ablation
    return str(run.comparison.baseline)


def _against_size(
    table: pd.DataFrame, values: pd.Series, title: str, spread: pd.Series | None = None
) -> Figure:
    figure, axes = _line_axes(SIZE_TITLE, title)
    for method, look in style.looks(table["method"]).items():
        own = table["method"] == method
        bars = None if spread is None or spread[own].isna().any() else spread[own]
        sizes = table["train_per_class"][own]
        axes.errorbar(sizes, values[own], bars, label=method_title(method), **ERROR_BARS, **look)
    axes.set_xticks(table["train_per_class"].unique())
    style.legend_beside(axes)
    return figure


def _line_axes(x_title: str, y_title: str) -> tuple[Figure, Axes]:
    figure, axes = style.new_axes(3.8, 2.8, xlabel=x_title, ylabel=y_title)
    axes.grid()
    return figure, axes


def _plain_log_ticks(axis: Axis) -> None:
    """Write 0.01 rather than 10⁻², since the style does not parse mathematics."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())

"""The images on which the model errs most, though their labels are not in doubt."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.gallery import Images, draw_examples, pick_examples
from mtmkl.figures.style import styled
from mtmkl.results.run import Run
from mtmkl.tables.held_out import mistakes


def tabulate(run: Run) -> pd.DataFrame:
    return pick_examples(run, mistakes(run))


@styled
def draw(table: pd.DataFrame, images: Images) -> Figure:
    return draw_examples(table, images, "The model made no other mistakes.")

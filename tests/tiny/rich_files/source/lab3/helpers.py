"""Released beside the notebook, for its check cells and its picture."""

import numpy as np


def check(got, want):
    assert all(np.allclose(mine, theirs) for mine, theirs in zip(got, want, strict=True))


def draw(function):
    import matplotlib.pyplot as plt

    plt.plot(function(np.eye(2), np.ones(2), np.zeros(2)))

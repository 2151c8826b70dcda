"""Generated problems with known answers, for tests and benchmarks. Each gives (data, truth)."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy.spatial.distance import pdist


def mixed(n_rows, seed, separation=1.0, shares=(0.3, 0.25, 0.18, 0.12, 0.1, 0.05)):
    """Unequal, slightly overlapping clusters: 8 numbers in unlike units, 6 categories (2 noise)."""
    rng = np.random.default_rng(seed)
    count = len(shares)
    truth = rng.choice(count, n_rows, p=np.divide(shares, sum(shares)))
    numbers = rng.normal(0, 1.4 * separation, (count, 8))[truth] + rng.normal(size=(n_rows, 8))
    units = np.array([1, 10, 0.1, 1000, 5, 250, 0.01, 50])
    columns = {f"x{at}": (numbers[:, at] * unit).round(5) for at, unit in enumerate(units)}
    for at, n_levels in enumerate((3, 4, 6, 8, 3, 4)):
        codes = rng.integers(n_levels, size=n_rows)
        if at < 4:
            usual = rng.integers(n_levels, size=count)[truth]
            codes = np.where(rng.random(n_rows) < 0.6, usual, codes)
        columns[f"c{at}"] = np.array([f"{'pqrstu'[at]}{code}" for code in range(n_levels)])[codes]
    return pd.DataFrame(columns), truth


def banded_moons(seed, per_moon=360):
    """The half-moons of Iodice D'Enza, Tortora and Palumbo: 2 moons by 3 bands, and a nuisance."""
    rng = np.random.default_rng(seed)
    t = np.tile((np.arange(per_moon) + 0.5) / per_moon, 2)
    moon = np.repeat([0, 1], per_moon)
    cos, sin = np.cos(np.pi * t), np.sin(np.pi * t)
    band = np.searchsorted([0.10, 0.55], t)
    nuisance = np.empty(len(t), int)
    for level in range(3):
        nuisance[band == level] = rng.permutation(np.sum(band == level)) % 3
    frame = pd.DataFrame(
        {
            "x": np.where(moon, 1 - cos, cos) + rng.normal(0, 0.045, len(t)),
            "y": np.where(moon, 0.5 - sin, sin) + rng.normal(0, 0.045, len(t)),
            "band": np.array(list("ABC"))[band],
            "nuisance": np.array(["N1", "N2", "N3"])[nuisance],
        }
    )
    return frame, 3 * moon + band


def rings(per_ring, seed, noise=0.05):
    rng = np.random.default_rng(seed)
    truth = np.repeat([0, 1], per_ring)
    angle = np.tile(np.linspace(0, 2 * np.pi, per_ring, endpoint=False), 2)
    points = np.where(truth, 2.5, 1.0)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return pd.DataFrame(points + rng.normal(0, noise, points.shape), columns=["x", "y"]), truth


def as_csv(frame):
    buffer = io.BytesIO()
    plain = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), buffer, plain)
    return buffer.getvalue()


def _frame(points):
    return pd.DataFrame(points).rename(columns="x{}".format)


def moons(n_rows, seed, noise=0.06):
    rng = np.random.default_rng(seed)
    truth, angle = rng.integers(2, size=n_rows), rng.uniform(0, np.pi, n_rows)
    arcs = np.column_stack([np.cos(angle), np.sin(angle)])
    points = np.where(truth[:, None], [1, 0.5] - arcs, arcs)
    return _frame((points + rng.normal(0, noise, points.shape)).round(5)), truth


def spirals(n_rows, seed, arms=3, turns=2, noise=0.012):
    rng = np.random.default_rng(seed)
    truth, radius = rng.integers(arms, size=n_rows), np.sqrt(rng.uniform(0.02, 1, n_rows))
    angle = 2 * np.pi * (turns * radius + truth / arms)
    points = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return _frame((points + rng.normal(0, noise, points.shape)).round(5)), truth


def blobs(n_rows, seed, count=3, width=4, separation=8.0, shares=None):
    """Round Gaussian clusters whose nearest two centres are `separation` sigmas apart."""
    rng = np.random.default_rng(seed)
    centres = max(
        (rng.normal(size=(count, width)) for _ in range(20)), key=lambda c: pdist(c).min()
    )
    centres *= separation / pdist(centres).min()
    truth = rng.choice(count, n_rows, p=shares and np.divide(shares, sum(shares)))
    return _frame((centres[truth] + rng.normal(size=(n_rows, width))).round(4)), truth


def categories(n_rows, seed, count=4, width=12, n_levels=4, fidelity=0.55):
    """Latent classes: a cell has its class's usual level with chance `fidelity`, else any."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(count, size=n_rows)
    names = np.array([f"v{level}" for level in range(n_levels)])
    usual = rng.integers(n_levels, size=(width, count))
    columns = {
        f"c{at}": names[
            np.where(
                rng.random(n_rows) < fidelity, usual[at, truth], rng.integers(n_levels, size=n_rows)
            )
        ]
        for at in range(width)
    }
    return pd.DataFrame(columns), truth


def with_gaps(frame, share, seed):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)

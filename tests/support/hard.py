"""Tables that punish a design tuned on one kind of data. Each gives (frame, truth)."""

import numpy as np
import pandas as pd

from tests.support import gallery


def embeddings(n_rows, seed):
    frame, truth = gallery.blobs(n_rows, seed, count=10, width=1000, separation=10)
    return frame.div(np.linalg.norm(frame, axis=1), axis=0).round(5), truth


def many_categories(n_rows, seed):
    return gallery.categories(n_rows, seed, count=6, width=200, fidelity=0.2)


def many_levels(n_rows, seed):
    frame, truth = gallery.mixed(n_rows, seed)
    shops = np.random.default_rng(seed + 1).integers(5000, size=n_rows)
    return frame.assign(shop=np.char.add("s", shops.astype(str))), truth


def hundred_clusters(n_rows, seed):
    return gallery.blobs(n_rows, seed, count=100, width=16, separation=6)


def tiny_cluster(n_rows, seed):
    """One row in a thousand moves 12 sigmas away from its cluster, in a direction of its own."""
    frame, truth = gallery.mixed(n_rows, seed, shares=(4, 3, 2, 1))
    rng = np.random.default_rng(seed + 1)
    moved = (truth == 0) & (rng.random(n_rows) < 0.0025)
    names = [name for name in frame if name.startswith("x")]
    step = rng.choice([-1, 1], len(names)) * 12 / np.sqrt(len(names))
    frame.loc[moved, names] += (step * frame.loc[truth == 0, names].std()).to_numpy()
    return frame.round(5), np.where(moved, 4, truth)


def duplicates(n_rows, seed):
    frame, truth = gallery.mixed(n_rows // 100, seed)
    rows = np.random.default_rng(seed + 1).integers(len(frame), size=n_rows)
    return frame.iloc[rows], truth[rows]


def half_missing(n_rows, seed):
    frame, truth = gallery.mixed(n_rows, seed, separation=2)
    incomplete = gallery.with_gaps(frame, 0.5, seed + 1)
    # A line with no cells is not a row.
    kept = incomplete.notna().any(axis=1)
    return incomplete[kept], truth[kept]


def skewed(n_rows, seed):
    frame, truth = gallery.mixed(n_rows, seed)
    for name in frame.columns[:5]:
        frame[name] = np.exp(1.5 * frame[name] / frame[name].std()).round(6)
    return frame, truth


def outliers(n_rows, seed):
    """One numeric cell in two hundred is 60 times too large."""
    frame, truth = gallery.mixed(n_rows, seed)
    rng = np.random.default_rng(seed + 1)
    for name in frame.columns[:8]:
        frame.loc[rng.random(n_rows) < 0.005, name] *= 60
    return frame, truth


def noise_columns(n_rows, seed):
    frame, truth = gallery.mixed(n_rows, seed)
    rng = np.random.default_rng(seed + 1)
    noise = {f"n{at}": rng.random(n_rows).round(4) for at in range(20)}
    noise |= {f"m{at}": rng.choice(list("abcd")[: 2 + at % 3], n_rows) for at in range(6)}
    return pd.concat([frame, pd.DataFrame(noise)], axis=1), truth


def unlike_spreads(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=450)
    noise = rng.normal(size=(450, 2)) * np.array([0.1, 0.4, 3])[truth, None]
    return pd.DataFrame(
        np.array([[0, 0], [3, 0], [20, 0]])[truth] + noise, columns=["x", "y"]
    ), truth


def money(seed):
    """Three modes, each a hundred times the last."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=450)
    return pd.DataFrame({"spent": (10 * 100.0**truth * rng.lognormal(0, 0.4, 450)).round(2)}), truth


def random_flag(seed):
    frame, truth = gallery.blobs(450, seed, width=2, separation=10)
    return frame.assign(flag=np.random.default_rng(seed + 1).integers(2, size=450)), truth

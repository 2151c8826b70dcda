"""ARI of the default on public data: the mean of three seeds, over HTTP"""

import json

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.bench import declared_types

HEADER = ("Data", "k", "Told k", "Auto", "k found", "Best peer on average", "Best peer on this set")
SEEDS = (0, 1, 2)


def tables(bench):
    _compare(bench, "tables", "mixed", "categorical", "numeric")


def shapes(bench):
    _compare(bench, "shapes", "shape")


def _compare(bench, title, *groups):
    sets = list(bench.public(*groups))
    if not sets:
        return
    recorded = json.loads((bench.datasets / "peers.json").read_text())
    theirs = [recorded[entry["name"]] for entry, _, _ in sets]
    steadiest = max(theirs[0], key=lambda peer: sum(scores.get(peer) or 0 for scores in theirs))
    lines = []
    for (entry, frame, truth), scores in zip(sets, theirs, strict=True):
        told, _ = _score(bench, entry, frame, truth, entry["k"])
        auto, counts = _score(bench, entry, frame, truth, "auto")
        best = max(scores, key=lambda peer: scores[peer] or 0)
        lines.append((told, auto, scores.get(steadiest) or 0, scores[best]))
        figures = [f"{figure:.2f}" for figure in lines[-1]]
        bench.print_cells(
            entry["name"], entry["k"], *figures[:2], counts, figures[2], f"{figures[3]} {best}"
        )
    means = [f"**{mean:.3f}**" for mean in np.mean(lines, axis=0)]
    bench.print_cells(
        f"**{len(sets)} {title}**", "", *means[:2], "", f"{means[2]} {steadiest}", means[3]
    )


def _score(bench, entry, frame, truth, count):
    content, types = frame.to_csv(index=False).encode(), declared_types(entry, frame)
    answers = [
        bench.http(content, repeats=1, n_clusters=count, column_types=types, seed=seed).value
        for seed in SEEDS
    ]
    mean = np.mean([adjusted_rand_score(truth, answer["labels"]) for answer in answers])
    return mean, ", ".join(map(str, sorted({answer["result"]["n_clusters"] for answer in answers})))


CASES = [tables, shapes]

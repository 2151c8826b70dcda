"""ARI of the default on public data: the mean of three seeds, over HTTP"""

import json

import numpy as np

from benchmarks.public import public_sets

HEADER = ("Data", "k", "Told k", "Own k", "k found", "Peer, told k", "Peer, own k")
SEEDS = (0, 1, 2)


def tables(bench):
    for group in ("mixed", "categorical", "numeric"):
        _compare(bench, group)


def shapes(bench):
    _compare(bench, "shape")


def wide(bench):
    _compare(bench, "wide")


def networks(bench):
    _compare(bench, "graph")


def texts(bench):
    _compare(bench, "text")


def _compare(bench, group):
    """The peers are the two with the best means over the group, told k and finding their own."""
    sets = list(public_sets(bench.datasets, group))
    if not sets:
        return
    recorded = json.loads((bench.datasets / "peers.json").read_text())
    theirs = [recorded[public.entry["name"]] for public in sets]
    peers = [_best_peer(theirs, own_k) for own_k in (False, True)]
    lines = []
    for public, scores in zip(sets, theirs, strict=True):
        name, k = public.entry["name"], public.entry["k"]
        (told, _), (own, found) = _score(bench, public, k), _score(bench, public, "auto")
        lines.append((told, own, *(scores.get(peer) or 0 for peer in peers)))
        figures = [f"{figure:.2f}" for figure in lines[-1]]
        bench.print_cells(name, k, *figures[:2], found, *figures[2:])
    means = [f"**{mean:.3f}**" for mean in np.mean(lines, axis=0)]
    named = [f"{mean} {peer}" for mean, peer in zip(means[2:], peers, strict=True)]
    bench.print_cells(f"**{len(sets)} {group}**", "", *means[:2], "", *named)


def _best_peer(theirs, own_k):
    names = sorted({name for scores in theirs for name in scores})
    names = [name for name in names if name.startswith("auto_") == own_k]
    return max(names, key=lambda name: sum(scores.get(name) or 0 for scores in theirs))


def _score(bench, public, n_clusters):
    """The mean ARI, and the numbers of clusters found. A refusal counts 0, as a peer's does."""
    service, content = bench.service, public.frame.to_csv(index=False).encode()
    scores, found = [], set()
    for seed in SEEDS:
        request = public.request | {"n_clusters": n_clusters, "seed": seed}
        job = service.finished(service.submit(content, wait=30, **request).json())
        if job["status"] != "succeeded":
            return 0, job["error"]["code"]
        answer = service.output(job, "labels")
        scores.append(public.score(answer["ids"], answer["labels"], n_clusters != "auto"))
        found.add(max(answer["labels"]) + 1)
    return np.mean(scores), ", ".join(map(str, sorted(found)))


CASES = [tables, shapes, wide, networks, texts]

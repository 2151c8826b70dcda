"""The labelled public data sets, and the rules by which a clustering of one is scored."""

import json
import re
from dataclasses import dataclass

import pandas as pd
from sklearn.metrics import adjusted_rand_score

MOST_ROWS = 5000
LABEL_COLUMN = re.compile(r"label\d*")
AS_WRITTEN = {"dtype": str, "keep_default_na": False}


@dataclass(frozen=True)
class PublicSet:
    entry: dict
    # The cells to cluster on, as written: a table's rows, or a graph's edges.
    frame: pd.DataFrame
    # A column for each right answer, `label` first. A graph's are indexed by node.
    truths: pd.DataFrame

    @property
    def request(self):
        if self.entry["group"] == "graph":
            return {"kind": "edges"}
        if self.entry["group"] == "text":
            return {}
        categorical = set(self.entry["categorical"])
        types = {name: "categorical" if name in categorical else "numeric" for name in self.frame}
        return {"column_types": types}

    def score(self, ids, labels, told):
        """Told k, the truth is `label`; otherwise the best of them. Noise is not scored."""
        labels = pd.Series(labels, list(map(str, ids)))[self.truths.index.astype(str)].to_numpy()
        return max(
            adjusted_rand_score(truth[truth != "noise"], labels[truth != "noise"])
            for truth in self.truths.to_numpy().T[: 1 if told else None]
        )


def public_sets(folder, *groups, most_rows=MOST_ROWS):
    """The sets of the groups, if a folder was given."""
    for entry in json.loads((folder / "index.json").read_text()) if folder else []:
        if entry["group"] not in groups:
            continue
        if entry["group"] == "graph":
            truths = pd.read_csv(folder / entry["truth"], **AS_WRITTEN).set_index("node")
            yield PublicSet(entry, pd.read_csv(folder / entry["file"], **AS_WRITTEN), truths)
            continue
        frame = pd.read_csv(folder / entry["file"], nrows=most_rows, **AS_WRITTEN)
        labels = list(filter(LABEL_COLUMN.fullmatch, frame))
        cells = frame[["text"]] if entry["group"] == "text" else frame.drop(columns=labels)
        yield PublicSet(entry, cells, frame[labels])

"""Files: each format from bytes to typed columns, downloads, and the command line's cold start"""

import io
import sys
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.bench import timed, timed_process
from clustering.data.columns import read_features
from clustering.parallel import use_threads
from tests.support.files import FORMATS, options_for, written
from tests.support.gallery import as_csv, mixed
from tests.support.service import FIEDLER
from worker.formats.read import read_dataset
from worker.settings import Settings

PEERS = {
    "csv": ("pandas read_csv", pd.read_csv),
    "european": ("pandas read_csv", lambda file: pd.read_csv(file, sep=";", decimal=",")),
    "gzip": ("pandas read_csv", lambda file: pd.read_csv(file, compression="gzip")),
    "json": ("pandas read_json", pd.read_json),
    "jsonl": ("pandas read_json, pyarrow", lambda f: pd.read_json(f, lines=True, engine="pyarrow")),
    "parquet": ("pandas read_parquet", pd.read_parquet),
    "arrow": ("pandas read_feather", pd.read_feather),
    "xlsx": ("pandas read_excel, calamine", lambda file: pd.read_excel(file, engine="calamine")),
}
# The parser under Fiedler's reader, alone: a floor, since it finds no header and cleans nothing.
FLOOR = ("pyarrow read_csv (the floor)", pyarrow.csv.read_csv)
PEER_SCRIPT = """
import sys, pandas as pd
from sklearn.cluster import KMeans
table = pd.get_dummies(pd.read_csv(sys.argv[1]), dtype=float)
labels = KMeans(6, n_init=1).fit_predict((table - table.mean()) / table.std())
pd.Series(labels).to_csv(sys.argv[2])
"""


def compare(bench, work, content, peers, kind="table", repeats=3):
    """The quality is the shape that was read."""
    path, options = bench.folder / "input", options_for(kind)
    path.write_bytes(content)

    def read():
        with use_threads(), path.open("rb") as file:
            dataset = read_dataset(file, options, Settings())
            if kind != "table":
                return dataset.cells.shape
            return len(dataset.ids), len(read_features(dataset, options).table.columns)

    ours = bench.python(read, repeats)
    for name, peer_read in peers:
        peer = timed(lambda peer_read=peer_read: peer_read(str(path)).shape, repeats)
        shapes = ["{:,} x {:,}".format(*measure.value) for measure in (ours, peer)]
        bench.row(work, ours, shapes[0], name, peer, shapes[1])


def formats(bench):
    frame, _ = mixed(100_000, bench.seed)
    for format, peer in PEERS.items():
        rows = frame[:10_000] if format == "xlsx" else frame
        compare(bench, f"Read {format}", FORMATS[format](rows), [peer])
    array = written(lambda file: np.save(file, frame.select_dtypes("number").to_numpy()))
    compare(bench, "Read npy", array, [("pandas, np.load", lambda f: pd.DataFrame(np.load(f)))])


def shapes(bench):
    rng, peers = np.random.default_rng(bench.seed), [PEERS["csv"], FLOOR]
    compare(
        bench, "Read a tiny csv", as_csv(mixed(4, bench.seed)[0].iloc[:, :4]), peers, repeats=50
    )
    compare(bench, "Read a long csv", as_csv(mixed(1_000_000, bench.seed)[0]), peers)
    wide = pd.DataFrame(rng.normal(size=(10_000, 1000)).round(5)).add_prefix("v")
    compare(bench, "Read a wide csv", as_csv(wide), peers, repeats=2)
    words = np.array(["red", "green", "blue", "grey", "other"])
    categories = pd.DataFrame(words[rng.integers(5, size=(50_000, 200))]).add_prefix("c")
    compare(bench, "Read a csv of categories", as_csv(categories), peers, repeats=2)
    matrix = pd.DataFrame(rng.random((5000, 5000)).round(4)).add_prefix("v")
    compare(bench, "Read a matrix", as_csv(matrix), peers, "distances", repeats=1)
    ends = rng.integers(1_000_000, size=(2, 5_000_000))
    edges = pa.table({"source": ends[0], "target": ends[1], "weight": ends[0] % 9 - 4})
    content = written(lambda file: pyarrow.csv.write_csv(edges, file))
    compare(bench, "Read edges", content, peers, "edges", repeats=2)


def written_by_people(bench):
    rng = np.random.default_rng(bench.seed)
    days = pd.date_range("2020-01-01", periods=2000).strftime("%d/%m/%Y").to_numpy()
    frame = pd.DataFrame(
        {
            "spend": [f"${amount:,.2f}" for amount in rng.lognormal(7, 1, 300_000)],
            "joined": rng.choice(days, 300_000),
            "plan": rng.choice(["Pro", "pro ", "Free", "FREE"], 300_000),
        }
    )

    def by_hand(path):
        table = pd.read_csv(path)
        table["spend"] = table["spend"].str.replace("[$,]", "", regex=True).astype(float)
        table["joined"] = pd.to_datetime(table["joined"], format="%d/%m/%Y")
        table["plan"] = table["plan"].str.strip().str.lower().astype("category")
        return table

    peer = ("pandas, told every spelling", by_hand)
    compare(bench, "Read currency, dates and untidy words", FORMATS["csv"](frame), [peer])


def previews(bench):
    frame, _ = mixed(100_000, bench.seed)
    records = f'{{"data": {frame.to_json(orient="records")}}}'.encode()
    uploads = {
        "1,000 rows of CSV": {"files": {"file": as_csv(frame[:1000])}},
        "100,000 rows of CSV": {"files": {"file": as_csv(frame)}},
        "100,000 inline records": {
            "data": records,
            "headers": {"Content-Type": "application/json"},
        },
    }
    for name, upload in uploads.items():
        ours = timed(partial(bench.service.post, "/v1/jobs?validate_only=true", **upload))
        bench.row(f"Preview over HTTP, {name}", ours, f"{ours.value.json()['n_rows']:,} rows")


def downloads(bench):
    """The peer only encodes the same table, in this process."""
    job = bench.service.run(as_csv(mixed(1_000_000, bench.seed)[0]), n_clusters=6)
    writers = {
        "json": lambda frame: frame.to_json(orient="values"),
        "csv": lambda frame: frame.to_csv(index=False),
        "parquet": lambda frame: frame.to_parquet(),
    }

    def fetch(name, format):
        # In one read, since `requests` would take 10 kB at a time.
        path = f"/v1/jobs/{job['id']}/{name}?format={format}"
        with bench.service.get(path, stream=True) as answer:
            answer.raise_for_status()
            return answer.raw.read()

    for name in ("labels", "embedding"):
        frame = pd.read_parquet(io.BytesIO(fetch(name, "parquet")))
        for format, write in writers.items():
            measures = timed(partial(fetch, name, format)), timed(partial(write, frame), 1)
            ours, peer = ((m, f"{len(m.value) / 2**20:.0f} MB") for m in measures)
            bench.row(f"Download 1M rows: {name}, {format}", *ours, f"pandas to_{format}", *peer)


def cold_start(bench):
    bench.row("`fiedler cluster --help`", timed_process(FIEDLER, "cluster", "--help"))
    ours = bench.command(as_csv(mixed(500, bench.seed)[0]), "-k", 6, repeats=3)
    paths = bench.folder / "input", bench.folder / "peer"
    peer = timed_process(sys.executable, "-c", PEER_SCRIPT, *paths, repeats=3)
    bench.row("`fiedler cluster`, 500 rows", ours, "", "a script: pandas and KMeans", peer)


CASES = [formats, shapes, written_by_people, previews, downloads, cold_start]

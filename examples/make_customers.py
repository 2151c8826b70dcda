"""Writes customers.csv: made-up customers of an online shop, in four segments."""

import csv
from datetime import date, timedelta
from pathlib import Path

import numpy as np

LAST_DAY = date(2025, 12, 31)
PLANS = ("Free", "Plus", "Business")
CHANNELS = ("App", "Web", "Phone")
# The region has nothing to do with the segments, so that the report has a column to dismiss.
REGIONS = ("North", "South", "East", "West")
# Customers; usual orders a year, basket, discount and years as a customer; plan and channel odds.
SEGMENTS = {
    "occasional": (150, 4, 38, 4, 1.2, (0.94, 0.06, 0.0), (0.08, 0.9, 0.02)),
    "bargain hunters": (115, 14, 21, 31, 2.2, (0.88, 0.12, 0.0), (0.92, 0.08, 0.0)),
    "regulars": (90, 34, 64, 10, 6.0, (0.04, 0.94, 0.02), (0.6, 0.37, 0.03)),
    "trade": (45, 18, 310, 16, 4.0, (0.0, 0.05, 0.95), (0.02, 0.2, 0.78)),
}
MISSING_SHARE = 0.02


def customers(seed=0):
    """(segment, row) for each customer, in the file's order."""
    rng = np.random.default_rng(seed)
    segments = rng.permutation([name for name, about in SEGMENTS.items() for _ in range(about[0])])
    for number, segment in enumerate(segments, 1001):
        _, orders, basket, discount, years, plans, channels = SEGMENTS[segment]
        row = {
            "customer": f"C{number}",
            "orders_per_year": max(1, round(orders * rng.lognormal(0, 0.24))),
            "basket_value": f"{basket * rng.lognormal(0, 0.22):.2f}",
            "discount_pct": max(0, round(rng.normal(discount, 3.5))),
            "joined": LAST_DAY - timedelta(days=round(365 * abs(rng.normal(years, 0.8)))),
            "plan": rng.choice(PLANS, p=plans),
            "channel": rng.choice(CHANNELS, p=channels),
            "region": rng.choice(REGIONS),
        }
        for name in ("discount_pct", "region"):
            if rng.random() < MISSING_SHARE:
                row[name] = ""
        yield segment, row


def write(path):
    rows = [row for _, row in customers()]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    write(Path(__file__).with_name("customers.csv"))

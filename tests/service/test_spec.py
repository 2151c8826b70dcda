import re
from pathlib import Path

import yaml


def test_the_committed_spec_is_the_served_one(service):
    committed = (Path(__file__).parents[2] / "openapi.yaml").read_text()
    assert yaml.safe_load(service.get("/openapi.yaml").text) == yaml.safe_load(committed), (
        "run `make spec`"
    )


def test_the_docs_page_needs_no_other_host(service):
    assets = re.findall(r'(?:src|href)="([^"]+)"', service.get("/docs").text)
    assert assets
    assert all(asset.startswith("/") and service.get(asset).ok for asset in assets)

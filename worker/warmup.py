"""Loads and compiles everything before work is taken, so that no request waits for either."""

import io
from importlib import import_module
from pkgutil import iter_modules

from clustering.reporting import silent
from worker import errands
from worker.execution import execute
from worker.methods.catalogue import METHODS, load_request
from worker.settings import Settings


def warm_up() -> None:
    for method in METHODS.values():
        for kind, options, content in import_module(method.module).rehearsals():
            request = load_request(method.name, kind, options)
            execute(request, io.BytesIO(content), silent, Settings())
    for errand in iter_modules(errands.__path__, f"{errands.__name__}."):
        import_module(errand.name).warm_up()

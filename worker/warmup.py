"""Loads and compiles everything before work is taken, so that no request waits for either."""

import io
from importlib import import_module
from pkgutil import iter_modules

from clustering.methods import METHODS, load_request
from clustering.reporting import silent
from worker import tasks
from worker.execution import execute
from worker.settings import Settings


def warm_up() -> None:
    for method in METHODS.values():
        for kind, options, content in import_module(method.module).rehearsals():
            request = load_request(method.name, kind, options)
            execute(request, io.BytesIO(content), silent, Settings())
    for task in iter_modules(tasks.__path__, f"{tasks.__name__}."):
        import_module(task.name).warm_up()

"""Runs the API under gunicorn, whose own command would import from the working directory."""

from flask import Flask
from gunicorn.app.base import BaseApplication

from service.processes import server
from worker.settings import Settings


class Api(BaseApplication):
    def load_config(self) -> None:
        settings = Settings.from_environment()
        sizes = {"workers": settings.api_processes, "threads": settings.api_threads}
        for name, value in (vars(server) | sizes | {"bind": settings.address}).items():
            if name in self.cfg.settings:
                self.cfg.set(name, value)

    def load(self) -> Flask:
        from service.api.app import create_app

        return create_app()


if __name__ == "__main__":
    Api().run()

"""A client that openapi-python-client makes from the spec, used from end to end."""

import io
import subprocess
from importlib import import_module

from tests.support.faults import program

RECORDS = [{"age": age, "plan": "pro" if age > 30 else "free"} for age in (23, 25, 41, 44)]


def test_a_generated_client_submits_pages_downloads_and_predicts(service, tmp_path, monkeypatch):
    (tmp_path / "openapi.yaml").write_text(service.get("/openapi.yaml").text)
    (tmp_path / "config.yaml").write_text("post_hooks: []")
    command = [program("openapi-python-client"), "generate", "--path", "openapi.yaml"]
    command += ["--config", "config.yaml", "--meta", "none", "--fail-on-warning"]
    subprocess.run(command, cwd=tmp_path, check=True)
    monkeypatch.syspath_prepend(tmp_path)
    package, models, types = (
        import_module(f"fiedler_client{name}") for name in ("", ".models", ".types")
    )

    with package.Client(service.url, httpx_args={"trust_env": False}) as client:

        def call(operation, *ids, **arguments):
            module = import_module(f"fiedler_client.api.{operation}")
            answer = module.sync_detailed(*ids, client=client, **arguments)
            assert answer.status_code < 300, answer.content
            return answer.parsed

        def file():
            return types.File(io.BytesIO(b"age,plan\n23,free\n25,free\n41,pro\n44,pro\n"), "a.csv")

        body = models.SubmitJobJsonSpectral.from_dict({"data": RECORDS})
        body.options = models.SpectralOptions(n_clusters=2)
        assert call("jobs.submit_job", body=body, validate_only=True).n_columns == 2
        job = call("jobs.submit_job", body=body, prefer="wait=60")
        upload = models.SubmitJobFilesUpload(file=file())
        assert call("jobs.submit_job", body=upload, prefer="wait=60").status == "succeeded"

        cursor = call("jobs.list_jobs", limit=1).next_cursor
        assert call("jobs.list_jobs", limit=1, cursor=cursor).jobs[0].id == job.id
        assert call("outputs.get_result", job.id).n_clusters == 2
        found = call("outputs.get_labels", job.id)
        assert len(found.confidence) == len(RECORDS)

        model = call("models.keep_model", body=models.Keep(job=job.id))
        inline = models.PredictJsonPredictionData.from_dict({"data": RECORDS})
        for rows in (inline, models.PredictFilesPredictionFile(file=file())):
            assert call("models.predict", model.id, body=rows).labels == found.labels
        assert len(call("models.download_model", model.id).payload.read()) == model.size_bytes
        call("models.delete_model", model.id)

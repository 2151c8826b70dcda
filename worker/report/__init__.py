"""A job's report: one self-contained HTML page. `page.draw_report` is the way in."""

REPORT = "report.html"
# No script and no request. The page states this itself too, for when it is mailed.
POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'"
)

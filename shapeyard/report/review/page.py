"""Writing the review page: one file, with its script and its data, which fetches nothing."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

from shapeyard.report.page import templates
from shapeyard.report.results import Results
from shapeyard.report.review.content import content, to_json
from shapeyard.report.sketches import SIDE

_SCRIPTS = ("decisions.js", "suggestions.js", "views.js", "controls.js")


def write_review(path: Path, results: Results, job_key: str, command: str) -> None:
    """Write the page. A browser keeps the work under ``job_key``, and ``command`` uses it."""
    folder = files("shapeyard.report") / "templates" / "review"
    script = "\n".join((folder / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    page = (
        templates()
        .get_template("review/review.html")
        .render(
            summary=results.summary,
            command=command,
            data=to_json(content(results, results.book) | {"key": job_key, "side": SIDE}),
            script=script,
            script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    path.write_text(page, encoding="utf-8", newline="\n")

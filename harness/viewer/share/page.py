"""One HTML file that holds the viewer's page of a run, with the run in it, and fetches nothing."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from jinja2 import Environment

from harness.errors import HarnessError
from harness.runlog.run import Run
from harness.viewer.labels import Labels
from harness.viewer.share.excerpt import excerpt
from harness.viewer.web import STATIC

TEMPLATE = Path(__file__).with_name("page.html")
STYLES = ("base.css", "turn.css", "timeline.css", "run.css", "memory.css")
_IMPORT = re.compile(r'(?<=from ")\./([a-z]+\.js)')


def write_page(run: Run, wanted: range, path: Path) -> None:
    data, frames = excerpt(run, wanted)
    scripts = {"modules": json.dumps({"imports": _modules("exported.js")}), "start": 'import "exported.js";'}
    environment = Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    page = environment.from_string(TEMPLATE.read_text(encoding="utf-8")).generate(
        labels=Labels.of(run.manifest),
        data=data,
        pictures=_pictures(run, frames),
        style="".join((STATIC / name).read_text(encoding="utf-8") for name in STYLES),
        scripts=scripts,
        hashes=[_base64(hashlib.sha256(script.encode()).digest()) for script in scripts.values()],
    )
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(page)


def _modules(first: str) -> dict[str, str]:
    """That script and all that it imports, as data URLs. Those cannot import by a relative path."""
    modules, wanted = {}, [first]
    for name in wanted:
        source = (STATIC / name).read_text(encoding="utf-8")
        wanted += [other for other in _IMPORT.findall(source) if other not in wanted]
        modules[name] = "data:text/javascript;base64," + _base64(_IMPORT.sub(r"\1", source).encode())
    return modules


def _pictures(run: Run, frames: Iterable[str]) -> Iterator[tuple[str, str]]:
    store = run.frames()
    for frame in frames:
        try:
            yield frame, _base64(store.path(frame).read_bytes())
        except OSError:
            missing = store.path(frame)
            raise HarnessError(
                f"The frame {missing} is missing. Restore it, or choose other --turns."
            ) from None


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()

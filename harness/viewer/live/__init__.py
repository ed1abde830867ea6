"""The live viewer: a page on 127.0.0.1 that only reads run folders."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode


@contextmanager
def watching(folder: Path) -> Iterator[str | None]:
    """Serves one run in the background, even before its folder exists, and yields the URL of its page.

    A viewer that cannot start must not cost the run, so that yields None.
    """
    with ExitStack() as stack:
        page = None
        with suppress(Exception):
            from harness.viewer.live.library import name_of
            from harness.viewer.live.serving import in_background

            url = stack.enter_context(in_background([folder], port=None))
            page = f"{url}#run?{urlencode({'name': name_of(folder)})}"
        yield page

import sys
from pathlib import Path

import click

from harness.cli import _options as options


@click.command("view")
@click.argument("places", nargs=-1, metavar="[RUN|DIR]...")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="Default: 8642, or any free one if that is taken.",
)
@click.option("--no-open", is_flag=True, help="Only print the address; do not open a browser.")
def command(places: tuple[str, ...], port: int | None, no_open: bool) -> None:
    """Watch runs in a browser, live or afterwards.

    Shows the runs in logs/, or the runs and folders named, and picks up new ones. It serves on 127.0.0.1
    and only reads, so closing it never affects a run.
    """
    import threading
    import webbrowser
    from contextlib import suppress
    from urllib.parse import urlencode

    from harness.runlog.files import MANIFEST
    from harness.runlog.run import LOGS
    from harness.viewer.live.library import Library, name_of
    from harness.viewer.live.serving import listen, make_server
    from harness.viewer.web import address

    roots = [_folder(place) for place in places] or [LOGS]
    with listen(port) as listener, suppress(KeyboardInterrupt):
        url = address(listener)
        if len(roots) == 1 and (roots[0] / MANIFEST).is_file():
            url += f"#run?{urlencode({'name': name_of(roots[0])})}"
        click.echo(url)
        options.tell("Press Ctrl-C to close the viewer. No run is affected.")
        if not no_open and sys.stdin.isatty() and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        make_server(Library(roots)).run([listener])


def _folder(place: str) -> Path:
    from harness.runlog.run import LOGS, open_run

    given = Path(place).expanduser()
    return (
        next((folder for folder in (given, LOGS / given) if folder.is_dir()), None) or open_run(place).folder
    )

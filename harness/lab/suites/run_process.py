"""The process that plays one run of a suite. It is here because only the command line may name the viewer."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from harness.lab.suites.processes import serve

if TYPE_CHECKING:
    from harness.lab.suites.worker import Listener
    from harness.runlog.records import Manifest


def make_webhook(url: str, folder: Path, manifest: "Manifest") -> AbstractContextManager["Listener"]:
    from harness.session.webhook import Webhook

    return Webhook(url, folder, manifest)


if __name__ == "__main__":
    serve(make_webhook)

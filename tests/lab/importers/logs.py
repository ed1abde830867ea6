"""Writes logs in the published layout."""

from pathlib import Path

from PIL import Image

USAGE = "[usage]  in=2 out=50 cache_write=100 cache_read=1000  ($0.0250, session $0.03)"
FRESH = "[state]  --fresh: starting over"
ANNOUNCEMENT = "\n[memory] compressing history..."
DISCARDED = "[warn]   no tool call, so discarding the reply"


def press(buttons="a"):
    return f"[press]  {buttons}  [settled in 24 frames]"


def says(text):
    return f"\n[some-model] {text}"


def write_log(folder, *entries):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lines = (f"07-13 09:{n // 60 % 60:02}:{n % 60:02} {entry}\n" for n, entry in enumerate(entries))
    (folder / "run.log").write_text("".join(lines), encoding="utf-8")
    return folder


def write_pictures(folder, shades):
    """Write one picture for each shade of grey, at twice a Game Boy's size."""
    (folder / "debug_frames").mkdir()
    for number, shade in enumerate(shades, 1):
        Image.new("RGB", (320, 288), (shade,) * 3).save(folder / "debug_frames" / f"turn_{number:05}.png")

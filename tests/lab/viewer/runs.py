"""Small real runs for the viewer to show, and ways to spoil them."""

import json
import shutil
import uuid

from harness.config import load_config
from harness.session.start import new_run

HOSTILE = (
    '<img src="/planted" onerror="document.title=1"><script>document.title=1</script></pre><b id="planted">'
    "\x1b[31m \u202e 日本語"
)

LONG = "\n".join(f"Fact {number}." for number in range(60))
SHORTER = LONG.replace("Fact 50.\n", "")


def rewrite(text):
    return {"name": "update_notes", "arguments": {"notes": text}}


EVENTFUL = [
    {"buttons": ["right"], "text": "Step 1.", "notes": LONG},
    {"buttons": ["right"], "text": "Step 2.", "notes": SHORTER},
    {
        "text": "Step 3.",
        "calls": [rewrite(SHORTER.replace("Fact 7.\n", "")), rewrite("Go west.\nThe Key is under the mat.")],
        "handoff": "The KEY opens the shed.",
    },
    {"buttons": ["right"], "text": "Step 4.", "notes": "Buy milk!\nThe Key is under the mat."},
    {"buttons": ["right"], "text": "Step 5.", "notes": ""},
    {"buttons": ["right"], "text": "Step 6.", "reasoning": "Hm.\n" * 500, "notes": "Too long.\n" * 900},
]


def script_session(
    folder, lines, *, rom="testcard-gb", rules="fixed_wait: 1\nhandoff_every: 3", extends="blank-page-v1"
):
    folder.parent.mkdir(parents=True, exist_ok=True)
    script, protocol = folder.with_suffix(".jsonl"), folder.with_suffix(".yaml")
    script.write_text("".join(json.dumps(line) + "\n" for line in lines))
    protocol.write_text(f"extends: {extends}\n{rules}\n")
    flags = {"model": f"script:{script}", "rom": rom, "protocol": str(protocol), "max_turns": len(lines)}
    return new_run(load_config(None, flags, use_environment=False), out=folder)


def play_script(folder, lines, **options):
    with script_session(folder, lines, **options) as session:
        session.play()
    return folder


def walk(turns):
    """Rewrites the notes on even turns."""
    return [
        {"buttons": ["right"], "text": f"Step {turn}.", "reasoning": f"Thought {turn}."}
        | ({"notes": f"The door is north.\nI took {turn} steps."} if turn % 2 == 0 else {})
        for turn in range(1, turns + 1)
    ]


def edit_events(folder, change):
    """`change` alters each event in place."""
    log = folder / "events.jsonl"
    events = [json.loads(line) for line in log.read_bytes().splitlines()]
    for event in events:
        change(event)
    log.write_text("".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events))


def edit_manifest(folder, section, **values):
    manifest = json.loads((folder / "run.json").read_bytes())
    manifest[section] |= values
    (folder / "run.json").write_text(json.dumps(manifest))


def copy_as_another(folder, target):
    """A copy with an id of its own."""
    shutil.copytree(folder, target)
    manifest = json.loads((target / "run.json").read_bytes())
    (target / "run.json").write_text(json.dumps(manifest | {"id": uuid.uuid4().hex}))
    return target


def cut_log(folder, after):
    """As if it was killed just after the last line that starts so."""
    log = (folder / "events.jsonl").read_text()
    (folder / "events.jsonl").write_text(log[: log.index("\n", log.rindex(after)) + 1])

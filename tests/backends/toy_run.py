"""Drives the real loop and the real backend against a scripted server, without an emulator."""

import hashlib
from dataclasses import replace

from PIL import Image

import agent
from harness.backends import hosted
from harness.backends.base import Setup
from harness.config import Config
from prompts import WORKING
from tools import State, VisionKit


class Toy:
    """A game and an album in one. Each press gives a new screen."""

    buttons = ("a", "b", "start", "select", "up", "down", "left", "right")

    def __init__(self):
        self.pressed, self.frames = [], {}

    def press(self, button):
        self.pressed.append(button)

    def screen(self):
        image = Image.new("RGB", (160, 144), (155, 188, 15))
        image.putpixel(divmod(len(self.pressed), 144), (15, 56, 16))
        return image

    def keep(self, image):
        name = hashlib.sha256(image.tobytes()).hexdigest()
        self.frames[name] = image
        return name

    def get(self, frame):
        return self.frames[frame]


def setup_for(answered=False, wait=lambda wait: None, **config):
    return Setup(Config(**config), Toy.buttons, None, answered_before=answered, wait=wait)


class ToyRun:
    """Waits are recorded, not slept."""

    def __init__(self, config, rules=None, answered=False):
        self.waits, self.events = [], []
        self.setup = setup_for(answered, self.waits.append, **config)
        self.backend = hosted.make(self.setup)
        self.rules = replace(WORKING, **rules or {})
        self.game, self.state = Toy(), State()
        self.kit = VisionKit(self.rules, self.game, self.game)

    def play(self, turns):
        """Until that turn is done, or the loop halts."""
        for event in agent.play(self.rules, self.state, self.backend, self.kit):
            self.events.append(event)
            if event["type"] == "halt" or (event["type"] == "turn" and event["turn"] >= turns):
                break
        return self

    def ask(self, **options):
        """One reply to a first turn."""
        message = {"role": "user", "content": self.kit.observe(self.state)}
        request = agent.build_request(self.rules, self.kit, [message], "turn", 1)
        return self.backend.reply(replace(request, **options))

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]

    def total(self, key):
        return sum(reply["receipt"].get(key, 0) for reply in self.of("reply"))

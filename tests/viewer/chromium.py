import shutil

QUIET = ("background-networking", "component-update", "sync", "quic")


def launch_chromium(playwright):
    flags = [*(f"--disable-{feature}" for feature in QUIET), "--no-first-run"]
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)

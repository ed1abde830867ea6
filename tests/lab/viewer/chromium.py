import shutil

QUIET = ("background-networking", "component-update", "sync", "quic")
PHONE = {"width": 360, "height": 740}
# The lowest contrast of any text that shows, by WCAG's formula, and that text.
LOWEST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  function luminance(colour) {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const linear = (level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((level) => linear(level / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  }
  function under(element) {
    if (element.parentElement) under(element.parentElement);
    return luminance(getComputedStyle(element).backgroundColor);
  }
  const hasText = (element) => [...element.childNodes].some((node) => node.data?.trim());
  return [...document.querySelectorAll("body *:not(svg *)")]
    .filter((element) => element.checkVisibility() && hasText(element))
    .map((element) => {
      const ratio = under(element) / luminance(getComputedStyle(element).color);
      return [Math.max(ratio, 1 / ratio), element.textContent];
    })
    .sort((a, b) => a[0] - b[0])[0];
}"""


def launch_chromium(playwright):
    flags = [*(f"--disable-{feature}" for feature in QUIET), "--no-first-run"]
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


def fits_a_phone(page):
    page.set_viewport_size(PHONE)
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def assert_legible(page):
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        ratio, text = page.evaluate(LOWEST_CONTRAST)
        assert ratio >= 4.5, (scheme, text)

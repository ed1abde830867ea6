import io

from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from harness.runlog.frames import encode_png

near_colours = st.tuples(*[st.integers(100, 103)] * 3)
colours = st.lists(near_colours | st.tuples(*[st.integers(0, 255)] * 3), min_size=1, max_size=40)


def decoded(image):
    return Image.open(io.BytesIO(encode_png(image)))


@given(colours)
def test_a_palette_never_changes_a_colour(pixels):
    image = Image.frombytes("RGB", (len(pixels), 1), b"".join(map(bytes, pixels)))
    assert decoded(image).mode == "P" and decoded(image).convert("RGB").tobytes() == image.tobytes()


def test_more_colours_than_a_palette_holds_stay_as_they_are():
    image = Image.frombytes("RGB", (300, 1), b"".join(number.to_bytes(3) for number in range(300)))
    assert decoded(image).tobytes() == image.tobytes()

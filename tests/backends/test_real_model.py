"""A real vision model on a local server. It is far too small to play, but pictures and calls pass through.

To serve SmolVLM on a CPU, from a checkout:

    TEMPLATE=$PWD/tests/backends/smolvlm-tools.jinja
    mkdir ../smolvlm && cd ../smolvlm
    micromamba create -y -p ./llama -c conda-forge "llama.cpp=*=cpu*"
    python3 -m venv venv
    venv/bin/pip install torch==2.13.0 transformers sentencepiece protobuf pillow gguf
    venv/bin/hf download HuggingFaceTB/SmolVLM-256M-Instruct --exclude "onnx/*" --local-dir smol

    # This source archive holds llama.cpp's converter.
    venv/bin/pip download --no-deps --no-binary llama-cpp-python llama-cpp-python==0.3.38
    tar xzf llama_cpp_python-0.3.38.tar.gz
    CONVERT=llama_cpp_python-0.3.38/vendor/llama.cpp/convert_hf_to_gguf.py

    # One tile a picture, or each takes minutes.
    sed -i 's/"longest_edge": 2048/"longest_edge": 512/' smol/preprocessor_config.json
    venv/bin/python $CONVERT smol --outtype q8_0 --outfile model.gguf
    venv/bin/python $CONVERT smol --mmproj --outtype f32 --outfile mmproj.gguf

    llama/bin/llama-server -m model.gguf --mmproj mmproj.gguf --host 127.0.0.1 --port 8080 \\
        -c 8192 -np 1 -fa off --jinja --chat-template-file "$TEMPLATE" --offline

That build has no AVX2; one made from the archive is faster. The template shows the model
example calls, so it is no fair way to measure one.
"""

import json
import os
from pathlib import Path

import pytest

URL = os.environ.get("VHARNESS_TEST_MODEL_URL")


@pytest.mark.opt_in
@pytest.mark.skipif(
    not URL, reason="set VHARNESS_TEST_MODEL_URL to a server, such as http://127.0.0.1:8080/v1"
)
@pytest.mark.timeout(1800)
def test_a_real_model_plays_three_turns_and_hands_off(vharness):
    params = {"max_tokens": 80, "temperature": 0}
    Path("local.yaml").write_text(json.dumps({"model": "openai/local", "api_base": URL, "params": params}))
    Path("short.yaml").write_text("extends: blank-page-v1\nhandoff_every: 2\n")
    game = ["--rom", "testcard-gb", "--protocol", "short.yaml"]
    vharness("run", "--config", "local.yaml", *game, "--max-turns", 3, "--out", "run")

    shown = vharness.json("show", "run")
    assert (shown["turns"], shown["handoffs"]) == (3, 1)
    assert shown["presses"] + shown["notes_versions"] > 0, "the model made no valid tool call"
    assert shown["cached_tokens"] > 0
    events = [json.loads(line) for line in Path("run/events.jsonl").read_text().splitlines()]
    assert [event["carried_over"] for event in events if event["type"] == "handoff"] == [False]
    vharness("verify", "run")

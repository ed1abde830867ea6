.PHONY: test test-quick lint check docs benchmarks cartridges

test:
	uv run pytest -n auto

test-quick:
	uv run pytest -n auto -m "not slow"

lint:
	uv run ruff check .
	uv run ruff format --check .
	uv run ruff check --config .ci/root-imports.toml agent.py tools.py prompts.py
	uv run mypy
	uv run lint-imports

check: lint test

docs:
	uv run python docs/make_commands.py

benchmarks:
	uv run python -m benchmarks

cartridges:
	uv run python cartridges/build.py
	uv run python cartridges/engine/build.py

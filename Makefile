PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python

.PHONY: demo test lint bench accuracy

demo: .venv/.core
	$(BIN)/graphrec demo

test: .venv/.dev
	$(BIN)/pytest -q

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# DATA is a folder of public data sets: see docs/accuracy.md.
BENCH := $(BIN)/python -m benchmarks

accuracy: .venv/.bench
	$(if $(DATA),,$(error Name the data sets' folder: make accuracy DATA=FOLDER))
	$(BENCH).accuracy "$(DATA)"
	$(BENCH).accuracy "$(DATA)" --sets gowalla-lightgcn -k 20 --models popularity path-fm
	$(BENCH).ablation "$(DATA)"
	$(BENCH).next_visit "$(DATA)"
	$(BENCH).audience "$(DATA)"

bench: .venv/.bench
	$(if $(DATA),,$(error Name the data sets' folder: make bench DATA=FOLDER))
	$(BENCH).pipeline "$(DATA)/foursquare-saopaulo" --starts
	$(BENCH).pipeline --generated 1000000 --seed $$$$
	$(BENCH).features "$(DATA)/foursquare-nyc"
	$(BENCH).features --generated 1000000 --seed $$$$
	$(BENCH).loading "$(DATA)/foursquare-saopaulo"
	$(BENCH).loading --generated 1000000 --seed $$$$
	$(BENCH).pulling "$(DATA)/foursquare-saopaulo"
	$(BENCH).pulling --generated 1000000 --seed $$$$
	$(BENCH).service "$(DATA)/foursquare-saopaulo"
	$(BENCH).svdpp "$(DATA)"
	$(BENCH).fm "$(DATA)" --set foursquare-nyc
	$(BENCH).accuracy "$(DATA)" --sets yelp --models gds-fastrp
	$(BENCH).peer_speed "$(DATA)"
	$(BENCH).forecast_features

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.core: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable . --requirements pyproject.toml --all-extras --group dev
	touch $@

.venv/.bench: .venv/.dev
	$(INSTALL) --group bench
	touch $@

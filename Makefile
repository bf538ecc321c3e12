PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
# Each worker has a Neo4j of its own.
WORKERS := 2
RESOLUTION := highest

.PHONY: demo test test-lowest lint wheels bench accuracy

demo: $(VENV)/.core
	$(BIN)/graphrec demo

test: $(VENV)/.dev
	$(BIN)/pytest -q -n $(WORKERS) --dist loadfile

# The same tests, with the lowest version that pyproject.toml allows of each dependency.
test-lowest:
	$(MAKE) test VENV=.venv-lowest RESOLUTION=lowest-direct

wheels: | $(BIN)/uv
	$(BIN)/python scripts/check_wheels.py

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA is a folder of public data sets: see docs/accuracy.md.
BENCH := $(BIN)/python -m benchmarks

accuracy: $(VENV)/.bench
	$(if $(DATA),,$(error Name the data sets' folder: make accuracy DATA=FOLDER))
	$(BENCH).accuracy "$(DATA)"
	$(BENCH).accuracy "$(DATA)" --sets gowalla-lightgcn -k 20 --models popularity path-fm
	$(BENCH).ablation "$(DATA)"
	$(BENCH).next_visit "$(DATA)"
	$(BENCH).getnext "$(DATA)"
	$(BENCH).cold_start "$(DATA)"
	$(BENCH).audience "$(DATA)"

bench: $(VENV)/.bench
	$(if $(DATA),,$(error Name the data sets' folder: make bench DATA=FOLDER))
	$(BENCH).pipeline "$(DATA)/foursquare-saopaulo" --starts
	$(BENCH).pipeline --generated 1000000 --seed $$$$
	$(BENCH).features "$(DATA)/foursquare-nyc"
	$(BENCH).features --generated 1000000 --seed $$$$
	$(BENCH).loading "$(DATA)/foursquare-saopaulo"
	$(BENCH).loading --generated 1000000 --seed $$$$
	$(BENCH).pulling "$(DATA)/foursquare-saopaulo"
	$(BENCH).pulling --generated 1000000 --seed $$$$
	$(BENCH).service_python "$(DATA)/foursquare-saopaulo"
	$(if $(EARLIER),$(BENCH).service "$(DATA)/foursquare-nyc" "$(EARLIER)")
	$(if $(EARLIER),$(BENCH).first_demo "$(EARLIER)")
	$(BENCH).loading --cold "$(DATA)/foursquare-nyc"
	$(BENCH).pathsim "$(DATA)/yelp"
	$(BENCH).svdpp "$(DATA)"
	$(BENCH).fm "$(DATA)" --set foursquare-nyc
	$(BENCH).accuracy "$(DATA)" --sets yelp --models gds-fastrp
	$(BENCH).peer_speed "$(DATA)"
	$(BENCH).forecast_features

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet uv

$(VENV)/.core: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --python $(BIN)/python pyproject.toml --all-extras \
		--resolution $(RESOLUTION) --upgrade --output-file $(VENV)/versions.txt
	$(INSTALL) --editable . --requirements $(VENV)/versions.txt --group dev
	touch $@

$(VENV)/.bench: $(VENV)/.dev
	$(INSTALL) --group bench
	touch $@

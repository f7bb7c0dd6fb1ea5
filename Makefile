# Every target sets up .venv first. Paths are relative, so the checkout's may hold spaces.

PYTHON ?= python3
CORES ?= all
PRESET ?= demo
RUN = .venv/bin/python -m

.PHONY: demo reproduce rulegraph test test-slow test-oldest lint setup

demo: setup
	$(RUN) snakemake --cores $(CORES) --quiet rules host

# Rerun a preset and compare it with results/: make reproduce PRESET=voc DATA=DIR
reproduce: setup
	.venv/bin/python tools/reproduce.py "$(PRESET)" --cores $(CORES) $(if $(DATA),--data "$(DATA)")

# The README's picture. It needs Graphviz, whose tred drops the arrows that others imply.
rulegraph: setup
	$(RUN) snakemake --rulegraph --config preset=voc | tred | dot -Tsvg -Nfontsize=14 -Gnodesep=.15 -Granksep=.25 -o docs/images/rules.svg

test: setup
	$(RUN) pytest -n 2 --dist loadfile -m "not slow"

# Faults, installs and clusters.
test-slow: setup
	$(RUN) pytest -n 2 --dist loadfile -m slow

# The oldest versions that pyproject.toml allows.
test-oldest: setup
	$(RUN) pip install --quiet uv
	$(RUN) uv venv --quiet --clear .venv/oldest
	$(RUN) uv pip install --quiet --python .venv/oldest --resolution lowest-direct --editable .
	$(RUN) uv pip freeze --quiet --python .venv/oldest --exclude-editable > .venv/oldest.txt
	$(RUN) uv pip install --quiet --python .venv/oldest -c .venv/oldest.txt --editable ".[dev]"
	.venv/oldest/bin/python -m pytest -n 2 --dist loadfile -m "not slow"

lint: setup
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) snakefmt --check Snakefile workflow
	$(RUN) snakemake --lint
	.venv/bin/lint-imports

setup: .venv/installed

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("mtmkl needs Python 3.11 or newer: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(RUN) pip install --quiet --editable ".[dev,cluster]"
	touch $@

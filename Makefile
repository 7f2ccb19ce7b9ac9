PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --python $(BIN)/python --constraint constraints.txt --compile-bytecode
# uv takes the build of torch that suits the machine: the CPU one where there is no GPU. Where
# pip is set up with a folder of wheels, that folder has the say instead.
TORCH := $(if $(PIP_FIND_LINKS),$(addprefix --find-links ,$(PIP_FIND_LINKS)),--torch-backend auto)

.PHONY: setup demo test test-paddle lint constraints

setup: .venv/installed

# The first question is for the embedded model alone; the second shows the default strategy.
demo: setup
	$(BIN)/tablereason ask examples/table.png "Which region is Northgate in?" --strategy direct
	$(BIN)/tablereason ask examples/table.png "Which branch had the highest revenue in 2025?"

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# paddleocr replaces numpy and OpenCV with older ones, so it gets an environment of its own.
test-paddle: $(BIN)/uv
	$(BIN)/uv venv --allow-existing --python $(BIN)/python .venv-paddle
	$(BIN)/uv pip install --python .venv-paddle --editable '.[paddle]' pytest pytest-asyncio hypothesis
	.venv-paddle/bin/python -c 'import paddleocr'
	.venv-paddle/bin/pytest tests/vision/test_text.py -k each_engine

# Pins what is installed now.
constraints:
	$(BIN)/uv pip freeze --python $(BIN)/python --exclude-editable | sed 's/+.*//' > constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) $(TORCH) --editable '.[local,train]'
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) $(TORCH) --editable '.[local,train,ray,dev]'
	touch $@

PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# The example has a database of its own, and none of a real deployment's settings.
EXAMPLE := env $(foreach name,$(filter TRIAGE_%,$(.VARIABLES)),-u $(name)) \
	DATABASE_URL=sqlite:///.example/triage.sqlite TRIAGE_CONFIG=examples/triage.toml

.PHONY: install run check test lint lock processors

install: $(INSTALLED)

$(INSTALLED): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q bot
	@touch $@

run: install
	@$(EXAMPLE) $(BIN)/python -m examples.load
	@$(EXAMPLE) $(BIN)/llvm-triage analyze examples/regression.md
	@exec $(EXAMPLE) $(BIN)/llvm-triage serve

# Lint, and the tests that need no compiler, browser, model or server.
check: lint
	QUICK_TESTS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --quiet -r fE

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

# Resolves pyproject.toml afresh. torch's GPU libraries depend on the machine, so they are left to pip.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install --quiet torch==2.13.0
	build/lock/bin/pip install --quiet --editable '.[dev]'
	{ echo '# Written by `make lock`.'; build/lock/bin/pip freeze --exclude-editable \
		| grep -viE '^(nvidia-|cuda-|triton=)' | sed 's/+cpu$$//'; } > requirements.lock

# Asks LLVM for its processors. An old release is asked too, since reports name processors that were dropped since.
CLANGS ?= clang-14 clang-19 clang-22
ARCHITECTURES := aarch64 amdgcn arm avr hexagon loongarch64 mips nvptx64 powerpc64 r600 riscv32 riscv64 s390x sparc x86_64
processors:
	for clang in $(CLANGS); do $$clang --version > /dev/null || exit 1; done
	{ echo '# Written by `make processors`.'; for clang in $(CLANGS); do for architecture in $(ARCHITECTURES); do \
		$$clang --target=$$architecture -nogpulib --print-supported-cpus 2>&1 | sed -n "s/^\t\([^ ]*\)$$/$$architecture \1/p"; \
	done; done | LC_ALL=C sort -u; } > bot/llvm/processors.txt

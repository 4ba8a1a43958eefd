BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
TOOLS := $(BIN)/python -m tests.support.tools
NPM := PATH="$$(dirname "$$($(TOOLS) npm)"):$$PATH" npm_config_update_notifier=false npm --silent

# A folder of pictures to watch. The shell reads it from the environment, whatever it holds.
override FOLDER := $(value FOLDER)
export FOLDER

.PHONY: run test lint bench faults recluster up down lock always

run: .venv/installed
	@exec $(BIN)/lookalike up $(ARGS) $(if $(FOLDER),-- "$$FOLDER")

test: .venv/installed-dev
	$(BIN)/lookalike prepare
	$(TOOLS) chromium firefox
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

lint: .venv/installed-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(NPM) run check

# DATA is a folder of data sets, as docs/figures.md describes it.
bench: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks $(if $(DATA),--data $(DATA)) $(ARGS)

faults: .venv/installed-dev
	$(BIN)/python -m tests.faults $(ARGS)

recluster:
	@if test -f .env && test -n "$$(docker compose ps --quiet gateway 2>/dev/null)"; \
	then docker compose exec -T gateway lookalike recluster $(ARGS); \
	else $(MAKE) --silent .venv/installed && $(BIN)/lookalike recluster $(ARGS); fi

up: .env
	@$(if $(FOLDER),infra/mount-photos "$$FOLDER")
	docker compose up --detach --build --wait
	@docker compose exec -T gateway lookalike link
	@$(if $(FOLDER),docker compose exec gateway sh -c 'lookalike watch "$$PHOTOS"')

down: .env
	docker compose down

lock: .venv/pyvenv.cfg
	$(BIN)/uv pip compile --quiet --universal --upgrade --generate-hashes --no-header \
		pyproject.toml --output-file requirements.lock
	$(BIN)/uv pip compile --quiet --universal --upgrade --generate-hashes --no-header \
		--group dev --constraints requirements.lock --output-file requirements-dev.lock

.env:
	@umask 077; for name in LOOKALIKE_API_KEY REDIS_PASSWORD S3_ACCESS_KEY S3_SECRET_KEY; do \
		echo "$$name=$$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')"; done > $@

.venv/pyvenv.cfg: always
	@infra/make-venv "$(PYTHON)"

.venv/installed: requirements.lock pyproject.toml .venv/pyvenv.cfg
	$(BIN)/uv pip install --python $(BIN)/python --compile-bytecode --requirements requirements.lock
	$(INSTALL) --no-deps --editable .
	$(BIN)/python -m compileall -q shared services
	@touch $@

.venv/installed-dev: requirements-dev.lock .venv/installed
	$(INSTALL) --compile-bytecode --requirements requirements-dev.lock
	@touch $@

node_modules/.package-lock.json: package-lock.json | .venv/installed-dev
	$(NPM) ci --no-audit --no-fund

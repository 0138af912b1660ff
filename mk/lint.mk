# Formatters and linters, on the whole tree or on FILES (files or folders).

FILES ?= cli common coordinator worker deploy docs examples mk tests .ci
LINTED := $(if $(filter lint% format,$(MAKECMDGOALS)),$(call find_files,$(FILES),-not -path '*/corpus/*'))
C_FILES := $(filter %.c %.h %.cpp,$(LINTED))
PYTHON_FILES := $(filter %.py,$(LINTED))
SHELL_FILES := $(filter %.sh deploy/debian/% .ci/run,$(LINTED))
CONSOLE_FILES := $(filter coordinator/console/%.js,$(LINTED))
TIDY_TARGETS := $(addprefix lint-tidy/,$(filter %.c %.cpp,$(LINTED)))

NODE_MODULES := build/node/node_modules
ESLINT := NODE_PATH=$(NODE_MODULES) $(NODE_MODULES)/.bin/eslint --config mk/lint/eslint.config.cjs --max-warnings 0

.PHONY: lint format lint-format lint-python lint-shell lint-console $(TIDY_TARGETS)

lint: $(if $(C_FILES),lint-format) $(if $(PYTHON_FILES),lint-python) $(if $(SHELL_FILES),lint-shell) \
    $(if $(CONSOLE_FILES),lint-console) $(TIDY_TARGETS)
	@echo "lint: clean"

lint-format: | setup-lint
	@clang-format --dry-run --Werror $(C_FILES)

lint-python: | setup-lint
	@$(VENV)/bin/ruff check --quiet $(PYTHON_FILES)
	@$(VENV)/bin/ruff format --quiet --diff $(PYTHON_FILES)

lint-shell: | setup-lint
	@shellcheck $(SHELL_FILES)

lint-console: build/node/installed
	@$(ESLINT) $(CONSOLE_FILES)
	@$(NODE_MODULES)/.bin/tsc --project mk/lint/tsconfig.json

# Without carets, clang leaves out its count of the warnings that it hid in system headers.
$(TIDY_TARGETS): lint-tidy/%: | setup-build setup-lint
	@clang-tidy --quiet $* -- $(if $(filter %.c,$*),$(C_STANDARD),$(CXX_STANDARD)) $(SOURCE_FLAGS) -fno-caret-diagnostics

format: | setup-lint
	@$(if $(C_FILES),clang-format -i $(C_FILES))
	@$(if $(PYTHON_FILES),$(VENV)/bin/ruff check --quiet --fix-only $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(VENV)/bin/ruff format --quiet $(PYTHON_FILES))

build/node/installed: mk/lint/package.json mk/lint/package-lock.json | setup-lint
	@mkdir -p $(@D) && cp $^ $(@D)
	npm ci --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel error
	@touch $@

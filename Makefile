# Needs only git, make and some Python 3: uv is fetched if it is missing, and fetches the rest.
UV := $(shell python3 infra/bootstrap.py)
ifeq ($(UV),)
$(error uv is missing)
endif
RUN = "$(UV)" run --locked
# The tests and the local stack start many processes, each of which would compile its imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo ocr test test-opensearch-2 test-console-stack lint bench local check-build deploy key remove

help: ## list these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /make \1: /p' Makefile

demo: ## answer a wide question over the AWS API documentation
	@$(RUN) --no-dev sac demo

ocr: ## install what reads scans and photographs
	"$(UV)" sync --locked --no-dev --inexact --extra ocr

test: ## run the tests; ARGS go to pytest
	$(RUN) --all-extras pytest -n $(or $(JOBS),2) $(ARGS)

test-opensearch-2: ## run the index tests on OpenSearch 2.19
	SAC_TEST_OPENSEARCH=2.19.1 SAC_TEST_INDEX_URL= $(RUN) --all-extras pytest -n $(or $(JOBS),2) tests/sdk/index $(ARGS)

test-console-stack: ## run all the console's tests under the local stack's stage prefix
	SAC_TEST_CONSOLE_HOST=stack $(RUN) --all-extras pytest -n $(or $(JOBS),2) tests/console -k "not serve]" $(ARGS)

lint: ## check style, types and the direction of imports
	$(RUN) --all-extras ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports

# The others in benchmarks/ take from ten minutes to an hour each.
TOPICS = sandbox index ingest stack console
bench: ## print each speed figure beside its baseline; TOPICS chooses among benchmarks/
	@status=0; for topic in $(TOPICS); do \
		$(RUN) --all-extras python -m benchmarks.$$topic || status=1; \
	done; exit $$status

local: ## run the whole stack on this machine, on PORT
	$(RUN) python -m infra.local --port $(or $(PORT),3000)

check-build: ## validate and build the stack, then run it under AWS's runtime emulator (Linux)
	$(RUN) --all-extras pytest -s tests/built/check_build.py

HUB = $(if $(findstring Reranker=,$(PARAMETERS))$(SAC_RERANKER),--extra semantic)
deploy: ## deploy to AWS as STACK; PARAMETERS is a list of Name=value
	@$(RUN) --no-dev $(HUB) python -m infra.deploy up $(STACK) $(addprefix --parameter=,$(PARAMETERS))

key: ## make an unrestricted key for STACK with your AWS credentials
	@$(RUN) --no-dev python -m infra.deploy key $(STACK)

remove: ## delete STACK and all its data
	@$(RUN) --no-dev python -m infra.deploy remove $(STACK)

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Each worker has a core, so more threads would only spin.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

.PHONY: demo test test-slow test-encoders test-cluster test-clouds test-oldest lint java

demo: $(VENV)/.user
	$(BIN)/embsim demo --out embsim-demo

test: $(VENV)/.dev java
	$(PYTEST) -m "not slow" $(PYTEST_ARGS)

# Real corpora, a browser, spark-submit, and the manual's examples.
test-slow: $(VENV)/.dev java
	$(PYTEST) -m slow $(PYTEST_ARGS)

# Real sentence encoders from the Hugging Face hub. PyTorch takes some gigabytes.
test-encoders: $(VENV)/.dev java
	$(BIN)/pip install --quiet --editable ".[encoders]"
	$(BIN)/pytest tests/encoders $(PYTEST_ARGS)

# Real S3, Spark standalone, HDFS and YARN, on loopback.
test-cluster: $(VENV)/.dev java
	scripts/fetch-cluster-tools.sh $(VENV)/cluster
	PYTHON=$(BIN)/python deploy/pack-environment.sh $(VENV)/cluster/environment.tar.gz
	EMBSIM_CLUSTER_TOOLS=$(VENV)/cluster $(BIN)/pytest tests/cluster $(PYTEST_ARGS)

# Airflow, and emulators of gs:// and abfs://.
test-clouds: $(VENV)/.dev java
	scripts/fetch-cloud-tools.sh $(BIN)/python $(VENV)/cluster
	$(BIN)/pip install --quiet adlfs gcsfs
	EMBSIM_CLUSTER_TOOLS=$(VENV)/cluster $(BIN)/pytest tests/cluster -k "airflow or emulators" $(PYTEST_ARGS)

# Python 3.10, Spark 3.5 and the lowest version of everything else.
CORE_TESTS ?= tests/tasks --ignore tests/tasks/test_selected_columns.py --ignore tests/tasks/test_selected_formats.py tests/mapping tests/measures tests/engines tests/spaces tests/corpus tests/io/test_corpus_forms.py
test-oldest: java
	env -u EMBSIM_DATA scripts/test-oldest.sh $(VENV)/oldest $(CORE_TESTS) -m "not slow" $(PYTEST_ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

java: $(VENV)/.user
	@scripts/ensure-java.sh $(VENV)

$(VENV)/.user: setup.py
	scripts/create-environment.sh $(PYTHON) $(VENV)
	$(BIN)/pip install --quiet --editable ".[spark,s3]"
	touch $@

$(VENV)/.dev: $(VENV)/.user
	$(BIN)/pip install --quiet --editable ".[spark,s3,dev]"
	touch $@

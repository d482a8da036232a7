PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Python compiles the few modules that are imported. Compiling all takes a minute.
# Many container images forbid it to keep them, and then every process would compile them again.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/pip install --quiet --no-compile
# Tests run side by side, so more threads would only spin.
test test-slow test-cluster test-oldest: export OPENBLAS_NUM_THREADS = 1
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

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
	$(INSTALL) --editable ".[encoders]"
	$(BIN)/pytest tests/encoders $(PYTEST_ARGS)

# Real S3, Spark standalone, HDFS and YARN, on loopback.
test-cluster: $(VENV)/.dev java
	scripts/fetch-cluster-tools.sh $(VENV)/cluster
	PYTHON=$(BIN)/python deploy/pack-environment.sh $(VENV)/cluster/environment.tar.gz
	EMBSIM_CLUSTER_TOOLS=$(VENV)/cluster $(BIN)/pytest tests/cluster $(PYTEST_ARGS)

# Airflow, and emulators of gs:// and abfs://.
test-clouds: $(VENV)/.dev java
	scripts/fetch-cloud-tools.sh $(BIN)/python $(VENV)/cluster
	$(INSTALL) adlfs gcsfs
	EMBSIM_CLUSTER_TOOLS=$(VENV)/cluster $(BIN)/pytest tests/cluster -k "airflow or emulators" $(PYTEST_ARGS)

# Python 3.10, Spark 3.5 and the lowest version of everything else.
# Of each task, it takes the test that runs all of it on both engines.
OLDEST_TESTS ?= tests/corpus tests/engines tests/io/test_corpus_forms.py tests/mapping tests/measures tests/spaces \
	tests/test_compiled.py --ignore tests/corpus/test_documents.py \
	tests/tasks/test_drift.py::test_engines_and_dataframes_agree \
	tests/tasks/test_rank.py::test_text_that_a_candidate_shares_with_the_target_does_not_count \
	tests/tasks/test_select.py::test_neither_engine_nor_partitions_matter_and_a_frame_gives_a_frame \
	tests/tasks/test_timeline.py::test_engines_files_and_order_change_nothing \
	tests/tasks/test_words.py::test_every_word_with_its_counts_and_examples
test-oldest: java
	env -u EMBSIM_DATA scripts/test-oldest.sh $(VENV)/oldest $(OLDEST_TESTS) -m "not slow" $(PYTEST_ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

java: $(VENV)/.user
	@scripts/ensure-java.sh $(VENV)

$(VENV)/.user: setup.py
	scripts/create-environment.sh $(PYTHON) $(VENV)
	$(INSTALL) --editable ".[spark,s3]"
	touch $@

$(VENV)/.dev: $(VENV)/.user
	$(INSTALL) --editable ".[spark,s3,dev]"
	touch $@

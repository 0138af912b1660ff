# make                  build/tagloom (QUICK=1 leaves out link-time optimisation)
# make demo             an example with no service; demo-cluster runs it through Kafka and PostgreSQL
# make install          to PREFIX (default /usr/local), under DESTDIR; uninstall undoes it
# make deb              a Debian package, in build/
# make test             every test, under sanitizers; unit-X runs tests/unit/test_X.c alone
# make test-newest-librdkafka    the cluster tests, or TESTS="...", on conda-forge's librdkafka
# make soak, bench      the long tests, and the benchmark
# make fuzz             every fuzzer for FUZZ_SECONDS; fuzz-X runs tests/fuzz/fuzz_X.c alone
# make lint, format     the whole tree, or FILES="..."
#
# Each target first installs the Debian packages that it lacks, and says so.

JOBS ?= $(shell nproc)
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(JOBS)
endif
MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:

VENV := $(shell deploy/setup.sh cache)/venv

.PHONY: all clean demo demo-cluster FORCE
all: build/tagloom

include mk/build.mk mk/install.mk mk/test.mk mk/lint.mk

SETUPS := setup-build setup-deb setup-services setup-test setup-lint setup-fuzz
.PHONY: $(SETUPS)
$(SETUPS): setup-%:
	@deploy/setup.sh $*

demo: build/tagloom
	build/tagloom run examples/pumps/task.json > build/demo.csv
	@head -n 13 build/demo.csv
	@echo "... $$(($$(wc -l < build/demo.csv) - 1)) rows in all, in build/demo.csv"

demo-cluster: build/tagloom
	@deploy/demo-cluster.sh

clean:
	rm -rf build

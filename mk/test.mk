# Unit tests, the simulation, end-to-end tests, fuzzers and the benchmark.

UNITS := $(patsubst tests/unit/test_%.c,%,$(wildcard tests/unit/test_*.c))
UNIT_PROGRAMS := $(UNITS:%=build/asan/unit/%)
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
SIMULATION_SOURCES := $(wildcard tests/simulation/*.c)

TEST_PROCESSES ?= 3
TESTS ?= tests/cluster
FUZZ_SECONDS ?= 300

# GLib's slice allocator would hide leaks and overruns from the sanitizers.
SANITIZER_ENV := G_SLICE=always-malloc G_DEBUG=fatal-criticals UBSAN_OPTIONS=print_stacktrace=1

.PHONY: test test-newest-librdkafka soak bench fuzz $(UNITS:%=unit-%) $(FUZZERS:%=fuzz-%)

test: build/tagloom build/asan/tagloom $(UNIT_PROGRAMS) build/asan/simulation | setup-test
	@$(SANITIZER_ENV) TAGLOOM=build/asan/tagloom $(VENV)/bin/python tests/run.py $(TEST_PROCESSES) $(UNIT_PROGRAMS)

# Through a wrapper, so that Java, Python and PostgreSQL keep their own libraries.
test-newest-librdkafka: build/tagloom | setup-test
	libraries=$$(deploy/test-tools.sh librdkafka) && \
	    printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$$@"\n' "$$libraries" "$(CURDIR)/$<" > $<-newest
	chmod +x $<-newest
	TAGLOOM=$<-newest $(VENV)/bin/pytest -q -n $(TEST_PROCESSES) $(TESTS)

soak: build/tagloom build/simulation | setup-test
	$(VENV)/bin/pytest -m soak --timeout 0

bench: build/tagloom | setup-test
	$(VENV)/bin/python tests/bench/bench.py $(BENCH)

build/asan/libsupport.a: $(call objects,build/asan,$(wildcard tests/unit/support_*.c)) build/sources.list
	$(archive)

$(UNIT_PROGRAMS): build/asan/unit/%: build/asan/obj/tests/unit/test_%.o build/asan/obj/tests/unit/main.o \
    build/asan/libsupport.a build/asan/libtagloom.a
	$(call link,$(CXX) $(ASAN_FLAGS),$(shell pkg-config --libs check))

$(UNITS:%=unit-%): unit-%: build/asan/unit/%
	@$(SANITIZER_ENV) $<

# Lets the simulation shrink the window that a late reading makes dirty, to show that it would notice.
SABOTAGE := -Wl,--wrap=tl_reach_affected

build/simulation: $(call objects,build,$(SIMULATION_SOURCES)) build/libtagloom.a
	$(call link,$(CXX) $(RELEASE_FLAGS),$(MIMALLOC) $(SABOTAGE))

build/asan/simulation: $(call objects,build/asan,$(SIMULATION_SOURCES)) build/asan/libtagloom.a
	$(call link,$(CXX) $(ASAN_FLAGS),$(SABOTAGE))

build/fuzz/flags: | setup-fuzz

$(FUZZERS:%=build/fuzz/fuzz_%): build/fuzz/%: build/fuzz/obj/tests/fuzz/%.o build/fuzz/libtagloom.a
	$(call link,clang++ $(SANITIZE) -fsanitize=fuzzer)

# New inputs and crashes stay under build/fuzz/, so the seeds are only read.
$(FUZZERS:%=fuzz-%): fuzz-%: build/fuzz/fuzz_%
	@mkdir -p build/fuzz/corpus/$*
	$(SANITIZER_ENV) $< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_final_stats=1 \
	    -artifact_prefix=build/fuzz/$*- build/fuzz/corpus/$* $(wildcard tests/fuzz/corpus/$*)

fuzz: $(FUZZERS:%=fuzz-%)

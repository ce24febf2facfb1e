# make          builds build/bin/batchctl, batch-coordinator and batch-worker
# make demo     runs the payroll example
# make test     runs the unit and end-to-end tests (pytest's options go in PYTEST="...")
# make coverage runs the same, and fails if they reach under 90% of the lines of C
# make chaos    runs the tests that kill, freeze and cut off processes, on a build with fault points
# make lint     runs the linters; make format mends the layout
# make fuzz     runs each fuzz target for a minute (libFuzzer's options go in FUZZ="...")
# make bench    compares speed and memory with other tools (options go in BENCH="...")
# make install  copies the programs, header, manuals, units and examples to PREFIX (/usr/local); make uninstall undoes it
# make deb      packs the same as build/batchyard_VERSION_ARCH.deb
# make deploy-test  installs and runs all of deploy/ in fresh Debian roots; it needs root
#
# Each first installs the system packages that it needs and that are missing.
# SANITIZE=1 builds with ASan and UBSan, in build/sanitize. WERROR=1 makes warnings errors.

BUILD ?= $(if $(SANITIZE),build/sanitize,build)
PREFIX ?= /usr/local
# Merging the loads of neighbouring fields stalls where they were just stored one by one, as all over the chunk loop.
CFLAGS ?= $(if $(SANITIZE),-O1 -g1,-O2 -fno-tree-slp-vectorize -g)
MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))

PACKAGES := glib-2.0 libczmq libzmq libprotobuf-c libxml-2.0 hiredis libsodium luajit sqlite3 libxxhash yajl zlib libzstd libsystemd
# Loaded on first use, because linking them slows the start of every process.
LAZY_PACKAGES := libpq libcurl libarchive libmicrohttpd
# Asked once, by the first recipe that needs it: before that, the packages may not be installed.
PACKAGE_FLAGS = $(eval PACKAGE_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) $(LAZY_PACKAGES))))$(PACKAGE_FLAGS)

# The oldest GLib that a supported system has.
GLIB_FLAGS := -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72
LANGUAGE = -std=gnu11 -D_GNU_SOURCE $(GLIB_FLAGS) -iquote . -iquote $(BUILD)/generated $(PACKAGE_FLAGS)
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 -Wmissing-prototypes $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
# The tests start thousands of processes, which have less to load, relocate and search for leaks if the sanitizers are
# linked in, as clang does unasked. Libraries that are loaded later find them through -rdynamic.
SANITIZER_LINKING := $(if $(SANITIZE),$(if $(findstring clang,$(CC)),,-static-libasan -static-libubsan -no-pie -rdynamic))
LINK = $(CC) $(SANITIZERS) $(SANITIZER_LINKING) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed
LIBRARIES = $(shell pkg-config --libs $(PACKAGES)) -lm -ldl -pthread

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

PROTOS := $(wildcard proto/*.proto)
PROTO_HEADERS := $(PROTOS:%.proto=$(BUILD)/generated/%.pb-c.h)
LUA_OBJECTS := $(patsubst %,$(BUILD)/obj/%.o,$(wildcard worker/artifacts/lua/*.lua))
FOLDERS := common jsl coordinator worker batchctl
SOURCES := $(call sources,$(FOLDERS))
MAINS := coordinator/main.c worker/main.c batchctl/main.c
OBJECTS := $(call objects,$(filter-out $(MAINS),$(SOURCES)) $(PROTOS:.proto=.pb-c.c)) $(LUA_OBJECTS)
WORKER_OBJECTS := $(filter $(BUILD)/obj/worker/%,$(OBJECTS))
ARCHIVE := $(BUILD)/libbatchyard.a
PROGRAMS := $(addprefix $(BUILD)/bin/,batchctl batch-coordinator batch-worker)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))

VENV := build/venv
PYTHON_TOOLS := $(VENV)/tests.installed

.PHONY: all packages install uninstall deb demo test test-programs unit-tests coverage deploy-test chaos fuzz bench lint tidy format clean
.SECONDARY:
.DELETE_ON_ERROR:

# Building

all: $(PROGRAMS) $(BUILD)/include/batchyard.h $(BUILD)/batchyard.pc | packages

packages:
	@tools/install-packages.sh $(MAKECMDGOALS)

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: %.proto | packages
	@mkdir -p $(@D)
	@echo "protoc $<"
	@protoc-c -Iproto --c_out=$(@D) $<

$(BUILD)/obj/%.pb-c.o: $(BUILD)/generated/%.pb-c.c $(PROTO_HEADERS)
	@mkdir -p $(@D)
	@$(COMPILE) -c $< -o $@

$(BUILD)/obj/%.o: %.c | $(PROTO_HEADERS) packages
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(COMPILE) -c $< -o $@

# The binding's own Lua is linked in as bytecode, which require("batchyard.NAME") finds.
$(BUILD)/obj/%.lua.o: %.lua | packages
	@mkdir -p $(@D)
	@luajit -bg -n batchyard.$(notdir $*) $< $(@:.o=.c)
	@$(CC) $(CFLAGS) -c $(@:.o=.c) -o $@

$(ARCHIVE): $(OBJECTS)
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/bin/batchctl: $(BUILD)/obj/batchctl/main.o $(ARCHIVE)
$(BUILD)/bin/batch-coordinator: $(BUILD)/obj/coordinator/main.o $(ARCHIVE)
# Plugins and Lua's FFI call into the worker, so all its objects are linked and their symbols exported.
$(BUILD)/bin/batch-worker: $(BUILD)/obj/worker/main.o $(WORKER_OBJECTS) $(ARCHIVE)
$(BUILD)/bin/batch-worker: LDFLAGS += -rdynamic
$(PROGRAMS):
	@mkdir -p $(@D)
	@echo "ld $@"
	@$(LINK) $(filter %.o,$^) $(ARCHIVE) $(LIBRARIES) -o $@

$(BUILD)/tests/test_simulation: $(call objects,$(call sources,tests/unit/simulation))
$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK) $(filter %.o,$^) $(ARCHIVE) $(LIBRARIES) -o $@

$(BUILD)/tests/light_workers: $(BUILD)/obj/tests/bench/light_workers.o $(ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBRARIES) -o $@

include batchctl/manuals.mk
all: $(MANUALS)
include batchctl/web/assets.mk

# Plugins get one header that stands alone.
$(BUILD)/include/batchyard.h: worker/artifacts/batchyard.h common/value_type.h
	@mkdir -p $(@D)
	@sed -e '\|#include "common/value_type.h"|{r common/value_type.h' -e 'd}' $< >$@

VERSION = $(shell sed -n 's/.*BATCHYARD_VERSION "\(.*\)"/\1/p' common/limits.h)

$(BUILD)/batchyard.pc: tools/batchyard.pc.in common/limits.h
	@mkdir -p $(@D)
	@sed 's/@VERSION@/$(VERSION)/' $< >$@

# Installing

install: all
	@tools/install.sh install "$(DESTDIR)" "$(PREFIX)" $(BUILD)

uninstall:
	@tools/install.sh uninstall "$(DESTDIR)" "$(PREFIX)"

deb: all
	@CC='$(CC)' tools/make-deb.sh $(BUILD) $(VERSION) $(LAZY_PACKAGES)

# Running

demo test bench: export BATCH_BIN = $(abspath $(BUILD)/bin)
WATCHED := $(if $(SANITIZE),tools/watch-sanitizers.sh)
# Two tests for each core, since they spend much of their time waiting.
TESTS_AT_ONCE = $(shell echo $$((2 * $$(nproc))))
RUN_PYTEST = $(WATCHED) $(VENV)/bin/pytest -c tests/pytest.ini -q -n $(TESTS_AT_ONCE) --maxprocesses 8 --dist worksteal
UNIT_RUNS := $(UNIT_TESTS:=.run)
.PHONY: $(UNIT_RUNS)

$(PYTHON_TOOLS): tests/requirements.txt | packages
	@echo "Installing $< into $(VENV)"
	@python3 -m venv $(VENV)
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

$(VENV)/bench.installed: tests/bench/requirements.txt $(PYTHON_TOOLS)
	@echo "Installing $< into $(VENV)"
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

demo: all
	@tools/demo.sh build/demo

test-programs: all $(UNIT_TESTS) $(PYTHON_TOOLS)

unit-tests: $(UNIT_RUNS)

$(UNIT_RUNS): %.run: %
	@$(WATCHED) timeout 300 $< >$<.log 2>&1 || { tail -n 60 $<.log; echo "FAILED: see $<.log"; exit 1; }
	@echo "ok $< ($$(grep -c '^ok ' $<.log) cases)"

test: all unit-tests $(PYTHON_TOOLS)
	$(RUN_PYTEST) $(or $(PYTEST),tests/e2e)

# Clang keeps the counters in a mapped file, so that a process which is killed still counts.
COVERAGE_CFLAGS = -O1 -g -Wno-unused-variable -fcoverage-mapping -fprofile-update=atomic \
    -fprofile-instr-generate=$(abspath build/coverage)/profiles/%c%m.profraw -mllvm -runtime-counter-relocation
coverage: | packages
	@rm -rf build/coverage/profiles
	@$(MAKE) test BUILD=build/coverage CC=clang WERROR= CFLAGS='$(COVERAGE_CFLAGS) -Qunused-arguments'
	@tools/coverage.sh build/coverage $(FOLDERS)

# Fault points get a build of their own, so that none can reach a release.
chaos: export BATCH_BIN = $(abspath $(BUILD)/chaos/bin)
ifneq ($(filter -DFAULT_POINTS,$(CPPFLAGS)),)
$(BUILD)/bin/batch-worker: $(call objects,tests/chaos/system_calls.c)
endif
chaos: $(PYTHON_TOOLS)
	@$(MAKE) BUILD=$(BUILD)/chaos CPPFLAGS=-DFAULT_POINTS CFLAGS='-O0 -g'
	$(RUN_PYTEST) $(or $(PYTEST),tests/chaos)

deploy-test: $(PYTHON_TOOLS)
	$(VENV)/bin/pytest -c tests/pytest.ini -v $(or $(PYTEST),tests/deploy)

bench: all $(BUILD)/tests/light_workers $(VENV)/bench.installed
	$(VENV)/bin/python tests/bench/run.py $(BENCH)
ifndef BENCH
	$(VENV)/bin/python tests/bench/control.py
	$(VENV)/bin/python tests/bench/history.py
endif

# Fuzzing

FUZZ ?= -max_total_time=60
FUZZERS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
# Unlike GCC, clang does not tell the code that it is built with ASan, and it takes a scoped lock for unused.
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link -D__SANITIZE_ADDRESS__ -Wno-unused-variable
FUZZ_PROGRAMS := $(FUZZERS:%=build/fuzz/fuzz_%)

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(call objects,tests/fuzz/invent.c tests/fuzz/shelf.c) $(ARCHIVE)
	@$(LINK) -fsanitize=fuzzer $^ $(LIBRARIES) -o $@

fuzz: | packages
	@$(MAKE) BUILD=build/fuzz CC=clang SANITIZE=1 WERROR= CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ_PROGRAMS)
	@for program in $(FUZZ_PROGRAMS); do tests/fuzz/run.sh $$program $(FUZZ) || exit; done

# Linting

PLUGIN_SOURCES := $(call sources,examples tests/e2e) $(wildcard tests/bench/plugin/*.c)
LINTED := $(SOURCES) $(call sources,tests/unit tests/fuzz) $(wildcard tests/bench/*.c) $(PLUGIN_SOURCES)
FORMATTED = $(LINTED) tests/chaos/system_calls.c $(shell find $(FOLDERS) tests examples -name '*.h')
TIDIED := $(LINTED:%.c=$(BUILD)/tidy/%.ok)

$(call objects,$(PLUGIN_SOURCES)): $(BUILD)/include/batchyard.h
$(call objects,$(PLUGIN_SOURCES)) $(PLUGIN_SOURCES:%.c=$(BUILD)/tidy/%.ok): CPPFLAGS += -I$(BUILD)/include

# The analyzer reaches a function's branches early, and spends the rest of its default of 225000 steps on recombining them.
ANALYZER_STEPS := 75000

# The object stands for the source and all the headers that it includes.
$(BUILD)/tidy/%.ok: $(BUILD)/obj/%.o .clang-tidy | packages
	@mkdir -p $(@D)
	@echo "clang-tidy $*.c"
	@clang-tidy --quiet $*.c -- $(LANGUAGE) $(CPPFLAGS) -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STEPS)
	@touch $@

tidy: $(TIDIED)

lint: tidy $(PYTHON_TOOLS)
	@echo clang-format; clang-format --dry-run --Werror $(FORMATTED)
	$(VENV)/bin/ruff check --quiet
	$(VENV)/bin/ruff format --quiet --diff
	$(VENV)/bin/mypy --strict --cache-dir $(BUILD)/mypy examples/python-processor examples/ratings
	tools/check-folders.sh
	luacheck --quiet .
	tsc -p batchctl/web/console
	shellcheck .ci/run tools/*.sh tests/*/*.sh deploy/cluster deploy/debian/p* deploy/slurm/*.sbatch \
	    batchctl/completions/*.bash

format: $(PYTHON_TOOLS) | packages
	@echo clang-format; clang-format -i $(FORMATTED)
	$(VENV)/bin/ruff check --quiet --select I --fix
	$(VENV)/bin/ruff format --quiet

clean:
	rm -rf build

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

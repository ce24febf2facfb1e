# make          builds build/bin/batchctl, batch-coordinator and batch-worker
# make demo     runs the payroll example
# make test     runs the unit and end-to-end tests
# make lint     runs the linters; make format mends the layout
# make bench    compares speed and memory with other tools (options go in BENCH="...")
#
# SANITIZE=1 builds with ASan and UBSan, in build/sanitize. WERROR=1 makes warnings errors.

BUILD ?= $(if $(SANITIZE),build/sanitize,build)
CFLAGS ?= $(if $(SANITIZE),-O1,-O2) -g
MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))

PACKAGES := glib-2.0 libczmq libzmq libprotobuf-c libxml-2.0 hiredis libsodium luajit sqlite3 libxxhash yajl
# Loaded on first use, because linking them slows the start of every process.
LAZY_PACKAGES := libpq
PACKAGE_FLAGS = $(eval PACKAGE_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) $(LAZY_PACKAGES))))$(PACKAGE_FLAGS)

LANGUAGE = -std=gnu11 -D_GNU_SOURCE -iquote . -iquote $(BUILD)/generated $(PACKAGE_FLAGS)
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 -Wmissing-prototypes $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed
LIBRARIES = $(shell pkg-config --libs $(PACKAGES)) -lm -ldl -pthread

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

PROTOS := $(wildcard proto/*.proto)
PROTO_HEADERS := $(PROTOS:%.proto=$(BUILD)/generated/%.pb-c.h)
LUA_OBJECTS := $(patsubst %,$(BUILD)/obj/%.o,$(wildcard worker/artifacts/lua/*.lua))
SOURCES := $(call sources,common jsl coordinator worker batchctl)
MAINS := coordinator/main.c worker/main.c batchctl/main.c
OBJECTS := $(call objects,$(filter-out $(MAINS),$(SOURCES)) $(PROTOS:.proto=.pb-c.c)) $(LUA_OBJECTS)
WORKER_OBJECTS := $(filter $(BUILD)/obj/worker/%,$(OBJECTS))
ARCHIVE := $(BUILD)/libbatchyard.a
PROGRAMS := $(addprefix $(BUILD)/bin/,batchctl batch-coordinator batch-worker)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))

.PHONY: all built unit-tests clean
.SECONDARY:
.DELETE_ON_ERROR:

all: built

built: $(PROGRAMS) $(BUILD)/include/batchyard.h

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: %.proto
	@mkdir -p $(@D)
	protoc-c -Iproto --c_out=$(@D) $<

$(BUILD)/obj/%.pb-c.o: $(BUILD)/generated/%.pb-c.c $(PROTO_HEADERS)
	@mkdir -p $(@D)
	@$(COMPILE) -c $< -o $@

$(BUILD)/obj/%.o: %.c | $(PROTO_HEADERS)
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(COMPILE) -c $< -o $@

# The binding's own Lua is linked in as bytecode, which require("batchyard.NAME") finds.
$(BUILD)/obj/%.lua.o: %.lua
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
	@$(LINK) $^ $(LIBRARIES) -o $@

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBRARIES) -o $@

# Plugins get one header that stands alone.
$(BUILD)/include/batchyard.h: worker/artifacts/batchyard.h common/value_type.h
	@mkdir -p $(@D)
	@sed -e '\|#include "common/value_type.h"|{r common/value_type.h' -e 'd}' $< >$@

unit-tests: $(UNIT_TESTS)
	@set -e; for test in $^; do echo "$$test"; timeout 120 $$test --quiet; done

clean:
	rm -rf build

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

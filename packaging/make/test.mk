# SPDX-License-Identifier: MIT
# Tests, and the targets that hand over to a script under tests/.

UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_HELPERS := $(call objects,$(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c)))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(O)/%)
FUZZERS := $(patsubst %.c,$(O)/%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_HELPERS := $(call objects,$(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 30

# Only the command line sets these.
SEED := 1
SCENARIOS := 3000
RELEASE :=

# From an archive, a test takes only the objects that it needs, and may replace the others.
$(OBJ)/internal.a: $(filter-out $(CLI_OBJS),$(USER_OBJS)) $(RELINK)
$(OBJ)/helpers.a: $(UNIT_HELPERS) $(call stamp,UNIT_HELPERS)

# The library, linked into a test, looks for its data in ../share.
$(O)/tests/share: | data
	$(Q)mkdir -p $(@D) && ln -sfn ../share $@

$(O)/tests/unit/%: $(OBJ)/tests/unit/%.o $(OBJ)/helpers.a $(OBJ)/internal.a | $(O)/tests/share data
	$(call step,LD)
	$(Q)$(LINK) -o $@ $< -Wl,--start-group $(filter %.a,$^) -Wl,--end-group \
		$(call pkg_config,--libs cmocka) $(PACKAGE_LIBS) $(SYSTEM_LIBS) $(LDLIBS)

$(O)/tests/fuzz/%: $(OBJ)/tests/fuzz/%.o $(FUZZ_HELPERS) $(OBJ)/internal.a | $(O)/tests/share data
	$(call step,LD)
	$(Q)$(LINK) -fsanitize=fuzzer -o $@ $^ $(PACKAGE_LIBS) $(SYSTEM_LIBS) $(LDLIBS)

.PHONY: test-programs unit-tests marker-tests fuzzers check test test-compat test-el8 oracle fuzz \
	demo test-dkms test-kernels stress bench
test-programs: user examples unit-tests
unit-tests: $(UNIT_TESTS)
marker-tests: user $(filter $(O)/tests/unit/test_marker%,$(UNIT_TESTS))
fuzzers: $(FUZZERS)

check:
	$(Q)packaging/install-packages build test
	$(Q)$(MAKE) $(PARALLEL) test-programs
	$(Q)$(SCRIPT) tests/run unit cli

# Instrumented code draws false warnings, so only the plain build heeds WERROR.
SANITIZED = -s $(PARALLEL) CC=cc CFLAGS='-O1 -g' WERROR=

test:
	$(Q)packaging/install-packages build test vm oracle compat deb rpm
	$(Q)$(MAKE) $(PARALLEL) test-programs
	$(Q)$(MAKE) $(SANITIZED) O=$(O)/tests/asan SANITIZE=address,undefined test-programs
	$(Q)$(MAKE) $(SANITIZED) O=$(O)/tests/tsan SANITIZE=thread marker-tests
	$(Q)$(SCRIPT) tests/run

test-compat:
	$(Q)packaging/install-packages build test vm compat
	$(Q)$(MAKE) $(PARALLEL) user
	$(Q)$(SCRIPT) tests/run compat

oracle:
	$(Q)packaging/install-packages build vm oracle $(if $(RELEASE),compat)
	$(Q)$(MAKE) $(PARALLEL) cli
	$(Q)$(SCRIPT) tests/oracle/run --jobs $(shell nproc) --seed $(SEED) --scenarios $(SCENARIOS) \
		--keep $(O)/tests/oracle $(if $(RELEASE),--release)

test-el8:
	$(Q)$(SCRIPT) tests/host/make-with el8 check

fuzz:
	$(Q)packaging/install-packages build fuzz
	$(Q)$(MAKE) $(PARALLEL) O=$(O)/tests/libfuzzer CC=clang CFLAGS='-O1 -g' \
		SANITIZE=fuzzer-no-link,address,undefined \
		$(if $(FUZZ),$(FUZZ:%=$(O)/tests/libfuzzer/tests/fuzz/fuzz_%),fuzzers)
	$(Q)tests/fuzz/run $(O)/tests/libfuzzer $(FUZZ_SECONDS) $(FUZZ)

# The emulator and cross compilers are installed only if the demo turns out to need a guest.
demo:
	$(Q)packaging/install-packages build
	$(Q)$(MAKE) $(PARALLEL) user examples
	$(Q)$(SCRIPT) tests/vm/demo

test-dkms: $(TARBALL)
	$(Q)packaging/install-packages build vm
	$(Q)$(SCRIPT) tests/host/packaging/run-guest --timeout 3600 --copy $< \
		--with linux-headers-amd64 --with linux-headers-6.12-amd64 \
		-- "bash guest-dkms.sh $(VERSION)"

test-kernels stress:
	$(Q)packaging/install-packages build vm $(filter stress,$@)
	$(Q)$(SCRIPT) tests/vm/$@

bench:
	$(Q)packaging/install-packages build vm bench
	$(Q)$(MAKE) $(PARALLEL) user
	$(Q)$(SCRIPT) tests/bench/run

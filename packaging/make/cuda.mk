# SPDX-License-Identifier: MIT
# The helper program of the cuda component, which loads NVIDIA's libraries at run time.

CUPTI_HELPER := $(O)/lib/pmctl/pmctl-cupti

$(CUPTI_HELPER): $(call objects,$(call find,user/cuda,*.c) user/lib/base/library.c) $(RELINK)
	$(call step,LD)
	$(Q)$(LINK) -o $@ $(filter %.o,$^) $(SYSTEM_LIBS) $(LDLIBS)

user: $(CUPTI_HELPER)

# CUPTI is a directory with NVIDIA's lib/libcupti.so.13 and include/cupti.h.
CUPTI ?= /usr/local/cuda

.PHONY: test-cupti
test-cupti:
	$(Q)packaging/install-packages build test
	$(Q)$(MAKE) $(PARALLEL) user
	$(Q)$(SCRIPT) CUPTI=$(call quote,$(CUPTI)) tests/run --job cli tests/cupti/real.bats

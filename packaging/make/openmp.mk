# SPDX-License-Identifier: MIT
# The library that `pmctl stat --marker=openmp` preloads.

OPENMP_OBJS := $(call objects,$(call find,user/openmp,*.c))
LIBOPENMP := $(O)/lib/pmctl/libpmctl-openmp.so
CFLAGS_user/openmp := $(CFLAGS_user/marker)

$(LIBOPENMP): $(OPENMP_OBJS) $(LIBMARKER) user/openmp/libpmctl-openmp.map $(RELINK)
	$(call step,LD)
	$(Q)$(LINK) -shared -Wl,--version-script=$(filter %.map,$^) -o $@ $(filter %.o %.so,$^) \
		$(call origin_rpath,..) $(SYSTEM_LIBS) $(LDLIBS)

user: $(LIBOPENMP)

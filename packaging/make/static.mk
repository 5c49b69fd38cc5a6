# SPDX-License-Identifier: MIT
# `make static`: a CLI that needs no other file, and the static marker libraries.

.PHONY: static
static:
	$(Q)settings=$$(packaging/static-settings $(call quote,$(SYSROOT)) $(call quote,$(PKG_CONFIG)) \
		$(CC) $(CPPFLAGS) $(LDFLAGS)) && \
	eval "set -- $$settings" && $(MAKE) $(PARALLEL) O=$(O)/static STATIC=1 "$$@" static-tree
	@echo 'Left out, since a static program cannot load them: libpfm4 event names, NVML and' \
		'the other GPU libraries, and --marker=openmp.'
	@echo 'Built $(O)/static/bin/pmctl; libraries and headers are beside it, in lib and include.'

ifneq ($(STATIC),)
.PHONY: static-tree
static-tree: $(O)/bin/pmctl $(LIBMARKER:.so=.a) $(LIBLIKWID:.so=.a) headers fortran

$(OBJ)/embedded.c: packaging/embed-data $(DATA_FILES) $(call stamp,DATA_FILES)
	$(call step,GEN)
	$(Q)$< user/data >$@

$(OBJ)/embedded.o: $(OBJ)/embedded.c user/lib/base/data_embedded.h $(call stamp,COMPILE_SETTINGS)
	$(call step,CC)
	$(Q)$(COMPILE) -c -o $@ $<

# The CLI sees only the library's exported names, as it does when that is shared.
$(OBJ)/pmctl.o: $(LIB_OBJS) $(COUNTER_OBJS) $(OBJ)/embedded.o user/lib/libpmctl.map $(RELINK)
	$(link_object)

$(O)/bin/pmctl: $(CLI_OBJS) $(COMMON_OBJS) $(OBJ)/pmctl.o $(RELINK)
	$(call step,LD)
	$(Q)$(LINK) -static -Wl,--gc-sections -o $@ $(filter %.o,$^) $(PACKAGE_LIBS) $(SYSTEM_LIBS) \
		$(LDLIBS)
endif

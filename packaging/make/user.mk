# SPDX-License-Identifier: MIT
# Compiling and linking user space.

objects = $(patsubst %.c,$(OBJ)/%.o,$(1))

# Of the two ways to reach the data files, a build has one.
DATA_UNUSED := user/lib/base/data_$(if $(STATIC),installed,embedded).c

COMMON_OBJS := $(call objects,$(call find,user/common,*.c))
# What the markers and the library share. Of user/common, markers need only the CPU masks.
COUNTER_OBJS := $(call objects,user/common/cpumask.c $(call find,user/counter user/shm,*.c))
LIB_OBJS := $(filter-out $(COUNTER_OBJS),$(COMMON_OBJS)) \
	$(call objects,$(filter-out $(DATA_UNUSED),$(call find,user/lib,*.c)))
MARKER_OBJS := $(call objects,$(call find,user/marker,*.c))
LIKWID_OBJS := $(call objects,$(call find,user/likwid,*.c))
CLI_OBJS := $(call objects,$(call find,user/cli,*.c))
USER_OBJS := $(COUNTER_OBJS) $(LIB_OBJS) $(MARKER_OBJS) $(LIKWID_OBJS) $(CLI_OBJS)
EXAMPLES := $(patsubst user/%.c,$(O)/%,$(wildcard user/examples/*.c))

PACKAGES := json-c zlib $(if $(WITHOUT_LIBNL),,libnl-genl-3.0)
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(call pkg_config,--cflags $(PACKAGES)))
PACKAGE_LIBS := $(call pkg_config,--libs $(if $(STATIC),--static) $(PACKAGES))
SYSTEM_LIBS := -pthread -lm -ldl -lrt

WARNINGS := -Wall -Wextra -Wshadow -Wundef -Wvla -Wformat=2 -Wno-format-nonliteral \
	-Wmissing-prototypes -Wstrict-prototypes -Wpointer-arith
BASE_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -DPMCTL_VERSION='"$(VERSION)"' \
	-Iinclude -Iinclude/uapi -Iinclude/likwid -Iuser $(PACKAGE_CFLAGS) $(SYSROOT_CPPFLAGS)
FEATURES := $(if $(STATIC),-DPMCTL_STATIC -ffunction-sections -fno-lto) \
	$(if $(WITHOUT_LIBNL),-DPMCTL_WITHOUT_LIBNL)
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)

COMPILE = $(CC) $(BASE_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(if $(WERROR),-Werror) \
	-fPIC -fno-semantic-interposition -pthread $(SANITIZE_FLAGS) $(CFLAGS) $(FEATURES)
LINK = $(CC) $(SANITIZE_FLAGS) $(CFLAGS) $(SYSROOT_LDFLAGS) -Wl,--as-needed $(LDFLAGS)

# Flags for one directory. A marker's cost is counted in instructions, and objcopy cannot hide the
# symbols of LTO objects.
CFLAGS_user/counter := -fno-plt -fno-lto
CFLAGS_user/common := $(CFLAGS_user/counter)
CFLAGS_user/shm := $(CFLAGS_user/counter)
CFLAGS_user/marker := -fno-plt -fno-lto -ftls-model=initial-exec
CFLAGS_user/likwid := $(CFLAGS_user/marker)
CFLAGS_user/examples := -fopenmp
# Binding a symbol in the signal helper, a fork, would fault in every library a second time.
CFLAGS_user/cli/stat := -fno-plt

COMPILE_SETTINGS = $(COMPILE) $(foreach name,$(sort $(filter CFLAGS_%,$(.VARIABLES))),$($(name)))
LINK_SETTINGS = $(LINK) $(PACKAGE_LIBS) $(LDLIBS) $(USER_OBJS)
RELINK := $(call stamp,LINK_SETTINGS)

$(OBJ)/%.o: %.c $(call stamp,COMPILE_SETTINGS)
	$(call step,CC)
	$(Q)$(COMPILE) $(CFLAGS_$(<D)) -MMD -MP -c -o $@ $<

-include $(call find,$(OBJ)/user,*.d) $(call find,$(OBJ)/tests,*.d)

.PHONY: dependencies
$(LIB_OBJS) $(CLI_OBJS): | dependencies
dependencies:
	@$(PKG_CONFIG_ENV) $(PKG_CONFIG) --exists --print-errors $(PACKAGES) || { \
		echo 'pmctl needs pkg-config and the development files of $(PACKAGES).'; \
		echo 'Run: packaging/install-packages build'; false; } >&2

# Shared libraries

LIBPMCTL := $(O)/lib/libpmctl.so
LIBMARKER := $(O)/lib/libpmctl-marker.so
LIBLIKWID := $(O)/lib/pmctl/likwid/liblikwid.so

# LIKWID's soname carries its minor release; programs linked against any of these find the drop-in.
LIKWID_SOVERSIONS := 5 5.0 5.1 5.2 5.3 5.4 5.5

# $(call link_shared,SOVERSIONS,FLAGS): the first of SOVERSIONS makes the soname.
define link_shared
$(call step,LD)
$(Q)$(LINK) -shared -Wl,-soname,$(@F).$(firstword $(1)) $(if $(SANITIZE),,-Wl,-z,defs) \
	-Wl,--version-script=$(filter %.map,$^) -o $@.$(firstword $(1)) $(filter %.o %.so,$^) \
	$(2) $(SYSTEM_LIBS) $(LDLIBS)
$(Q)for name in $@ $(addprefix $@.,$(wordlist 2,99,$(1))); do \
	ln -sf $(@F).$(firstword $(1)) $$name; done
endef

$(LIBPMCTL): $(LIB_OBJS) $(COUNTER_OBJS) user/lib/libpmctl.map $(RELINK)
	$(call link_shared,$(SOVERSION),$(PACKAGE_LIBS))

# The marker library leaves fork handlers and thread destructors behind, so it is never unloaded.
MARKER_LDFLAGS := -Wl,-z,nodelete
$(LIBMARKER): $(MARKER_OBJS) $(COUNTER_OBJS) user/marker/libpmctl-marker.map $(RELINK)
	$(call link_shared,$(SOVERSION),$(MARKER_LDFLAGS))

# $(call origin_rpath,PATH): find libraries at PATH, relative to the file being linked.
origin_rpath = -Xlinker -rpath=$(call quote,$$ORIGIN/$(1))

# It is also loaded through the links in its lib directory, and $ORIGIN does not follow links.
LIKWID_LDFLAGS = $(call origin_rpath,../..) $(call origin_rpath,../../..)
$(LIBLIKWID): $(LIKWID_OBJS) $(LIBMARKER) user/likwid/liblikwid.map $(RELINK)
	$(call link_shared,$(LIKWID_SOVERSIONS),$(LIKWID_LDFLAGS))

# Static libraries. Each is linked into one object first, in which only the names of its version
# script stay global: internal names cannot clash with the program's.

define link_object
$(call step,LD)
$(Q)$(CC) -r -nostdlib -o $@ $(filter %.o,$^)
$(Q)packaging/exported-symbols $(filter %.map,$^) >$@.symbols
$(Q)$(OBJCOPY) --wildcard --keep-global-symbols=$@.symbols $@
endef

$(OBJ)/pmctl-marker.o: $(MARKER_OBJS) $(COUNTER_OBJS) user/marker/libpmctl-marker.map $(RELINK)
	$(link_object)

$(OBJ)/likwid.o: $(LIKWID_OBJS) user/likwid/liblikwid.map $(RELINK)
	$(link_object)

$(LIBMARKER:.so=.a): $(OBJ)/pmctl-marker.o
$(LIBLIKWID:.so=.a): $(OBJ)/likwid.o $(OBJ)/pmctl-marker.o

$(O)/%.a:
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $(filter %.o,$^) $(EXTRA_MEMBERS)

# Programs

# $(call link_cli,OUTPUT,LIBDIR RELATIVE TO BINDIR)
link_cli = $(LINK) -o $(1) $(CLI_OBJS) $(COMMON_OBJS) $(LIBPMCTL) $(call origin_rpath,$(2)) \
	$(PACKAGE_LIBS) $(SYSTEM_LIBS) $(LDLIBS)

ifeq ($(STATIC),)
$(O)/bin/pmctl: $(CLI_OBJS) $(LIBPMCTL) $(RELINK)
	$(call step,LD)
	$(Q)$(call link_cli,$@,../lib)
endif

$(O)/examples/%: $(OBJ)/user/examples/%.o $(LIBPMCTL) $(LIBMARKER)
	$(call step,LD)
	$(Q)$(LINK) -fopenmp -o $@ $^ $(call origin_rpath,../lib) $(SYSTEM_LIBS) $(LDLIBS)

.PHONY: all user libpmctl libpmctl-marker liblikwid cli examples
all: user
user: cli libpmctl-marker liblikwid headers fortran
libpmctl: $(LIBPMCTL) data
libpmctl-marker: $(LIBMARKER) $(LIBMARKER:.so=.a)
liblikwid: $(LIBLIKWID) $(LIBLIKWID:.so=.a)
cli: $(O)/bin/pmctl data
examples: $(EXAMPLES) data

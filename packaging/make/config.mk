# SPDX-License-Identifier: MIT
# Settings, tools and the helpers that every other include uses.

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"$$/\1/p' dkms.conf)
SOVERSION := 1

# Only the command line sets these: the names are too common to trust the environment with.
O := build
CLEAN :=
FILES :=
LINT_CPPFLAGS :=
SANITIZE :=
STATIC :=
SYSROOT :=
override O := $(patsubst %/,%,$(or $(O),build))
ifneq ($(words $(O)),1)
$(error O must be a path without blanks)
endif
ifeq ($(realpath $(O)),$(realpath .))
$(error O must not be the source directory)
endif
OBJ := $(O)/obj

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man

# Login nodes export CC and FC for the host, so CROSS_COMPILE wins over the environment.
ifneq ($(CROSS_COMPILE),)
CC = $(CROSS_COMPILE)gcc
FC = $(CROSS_COMPILE)gfortran
AR = $(CROSS_COMPILE)ar
OBJCOPY = $(CROSS_COMPILE)objcopy
else ifeq ($(origin FC),default)
FC = gfortran
endif
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

# SYSROOT holds the target's libraries, those of PACKAGES. If it has no libc, the compiler's own
# is used.
ifneq ($(SYSROOT),)
TRIPLET := $(shell $(CC) -dumpmachine)
SYSROOT_LIBDIRS := $(wildcard $(addprefix $(SYSROOT)/,usr/lib/$(TRIPLET) lib/$(TRIPLET) \
	usr/lib64 lib64 usr/lib lib))
SYSROOT_LIBC := $(if $(wildcard $(SYSROOT)/usr/include/stdio.h),--sysroot=$(SYSROOT))
SYSROOT_CPPFLAGS := $(SYSROOT_LIBC) -idirafter $(SYSROOT)/usr/include
SYSROOT_LDFLAGS := $(SYSROOT_LIBC) \
	$(foreach dir,$(SYSROOT_LIBDIRS),-L$(dir) -Xlinker -rpath-link=$(dir))
PKG_CONFIG_ENV := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_PATH= \
	PKG_CONFIG_LIBDIR=$(subst $() ,:,$(SYSROOT_LIBDIRS:=/pkgconfig))
endif

Q := $(if $(filter 1,$(V)),,@)

# $(call quote,TEXT): TEXT as one shell word.
quote = '$(subst ','\'',$(1))'

# $(call step,LABEL): announce the target and make its directory.
step = @$(if $(Q),$(if $(findstring s,$(firstword -$(MAKEFLAGS))),, \
	printf '  %-7s %s\n' $(1) $@;)) mkdir -p $(@D)

# $(call find,DIRECTORY,PATTERN): matching files at any depth.
find = $(sort $(if $(wildcard $(1)),$(shell find $(1) -type f -name '$(2)' ! -name '.*')))

# $(call pkg_config,ARGUMENTS)
pkg_config = $(shell $(PKG_CONFIG_ENV) $(PKG_CONFIG) $(1) 2>/dev/null)

# For a nested make: every CPU, unless the user chose.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# Runs a script that starts builds of its own, which must not inherit the settings of this one.
SCRIPT = env $(addprefix -u ,MAKEFLAGS MAKELEVEL MFLAGS MAKEOVERRIDES O CC FC CFLAGS CPPFLAGS \
	LDFLAGS PREFIX DESTDIR WERROR) BUILD=$(call quote,$(abspath $(O))) ROOT=$(call quote,$(CURDIR))

# $(call stamp,NAME) is a file that changes when the variable NAME does, so that new flags or a
# shorter list of sources rebuild what they affect.
stamp = $(OBJ)/stamps/$(1)

.PHONY: FORCE
$(OBJ)/stamps/%: FORCE
	@mkdir -p $(@D); text=$(call quote,$($*)); \
	[ -e $@ ] && [ "$$text" = "$$(cat $@)" ] || { rm -f $@; printf '%s\n' "$$text" >$@; }

# SPDX-License-Identifier: MIT
#
# `make help` lists the targets and settings. Each include below does one job. kbuild never reads
# this file: it finds Kbuild first.

.DEFAULT_GOAL := user

include packaging/make/config.mk
include packaging/make/user.mk
include packaging/make/tree.mk
include packaging/make/static.mk
include packaging/make/module.mk
include packaging/make/install.mk
include packaging/make/dist.mk
include packaging/make/test.mk
include packaging/make/lint.mk

# Every other file there is an optional part, such as a language or an MPI program. It joins in by
# adding prerequisites to user, install, uninstall or test-programs, and words to CLEAN (what it
# builds, relative to O) and LINT_CPPFLAGS (what the linters need to compile its sources).
include $(filter-out $(MAKEFILE_LIST),$(sort $(wildcard packaging/make/*.mk)))

define HELP
Build
  user             libraries, CLI, data and Fortran modules (the default)
  examples         the programs of user/examples
  module           the kernel module, as O/kmod/pmctl.ko
  static           a self-contained CLI and marker library, under O/static
  clean            remove what was built
Install
  install          user space, under PREFIX; needs no root and no kernel tree
  uninstall        undo install
  modules_install  the module for one kernel, with its udev rule and group
  dkms-install     the module for every kernel, through DKMS, with its udev rule and group
  dkms-uninstall   undo dkms-install
  rules-install    only the udev rule, the group and the modules-load entry
  dist, deb, rpm   the source tarball and packages, under O/dist
Try and test
  demo             measure the energy of an example, in emulation if need be
  check            unit and CLI tests on this machine, in seconds
  test             check, sanitizers, installation tests, test-compat and emulated guests
  test-compat      run the last release's programs and read its files
  test-el8         check, built with RHEL 8's compiler and libraries; needs micromamba
  oracle           play SCENARIOS random scenarios from SEED, and check every number
  lint, format     check or reformat all code, or FILES="a.c b.sh"
  fuzz             fuzz each parser for FUZZ_SECONDS
  test-cupti       check GPU metric names against NVIDIA's CUPTI, which CUPTI=DIR holds
  test-dkms        let DKMS compile the module inside a guest
  test-kernels     build and test the module on every supported kernel
  stress           stress the module on a debugging kernel
  bench            measure the cost of markers and commands
Settings
  O=$(O)  V=1  PREFIX=$(PREFIX)  DESTDIR  BINDIR  LIBDIR  INCLUDEDIR  DATADIR  MANDIR
  CC  FC  CFLAGS  CPPFLAGS  LDFLAGS  PKG_CONFIG  CROSS_COMPILE  SYSROOT
  KDIR  KERNELRELEASE  ARCH  INSTALL_MOD_PATH
endef

.PHONY: help clean
help:
	@:$(info $(HELP))

# A directory named by O= may hold other things, so only the build's own files leave it.
clean:
ifeq ($(O),build)
	$(Q)rm -rf build
else
	$(Q)rm -rf $(addprefix $(O)/,obj kmod static dist examples tests bin/pmctl lib/libpmctl* \
		lib/pmctl include/pmctl include/pmctl.mod include/linux/pmctl.h share/pmctl $(CLEAN))
endif

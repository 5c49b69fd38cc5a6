# SPDX-License-Identifier: MIT
# The kernel module.

KERNELRELEASE ?= $(shell uname -r)
KDIR ?= $(or $(KERNELDIR),/lib/modules/$(KERNELRELEASE)/build)

MODULE_SOURCES := dkms.conf $(wildcard Kbuild) $(call find,include/uapi include/shared,*.h) \
	$(filter-out kmod/probes.h %.o %.ko %.mod %.mod.c %.order %.symvers,$(call find,kmod,*))

# kbuild writes beside the sources, so it is given a tree of links to them. It has its own meaning
# for O and KERNELRELEASE and its own idea of the compiler, so only these settings reach it.
KBUILD_SETTINGS := $(foreach name,ARCH CROSS_COMPILE CC LLVM V W C CF CHECK KCFLAGS \
	INSTALL_MOD_PATH INSTALL_MOD_DIR INSTALL_MOD_STRIP DEPMOD, \
	$(if $(filter command,$(origin $(name))),$(name)=$(call quote,$($(name)))))
KBUILD = env -u O -u KERNELRELEASE -u VERSION $(MAKE) -C $(call quote,$(KDIR)) \
	M=$(call quote,$(abspath $(O))/kmod) $(KBUILD_SETTINGS)
MODULE_SETTINGS = $(realpath $(KDIR)) $(MODULE_SOURCES) $(CURDIR)

$(OBJ)/kmod.done: $(call stamp,MODULE_SETTINGS)
	$(Q)rm -rf $(O)/kmod && mkdir -p $(addprefix $(O)/kmod/,$(sort $(dir $(MODULE_SOURCES))))
	$(Q)for file in $(MODULE_SOURCES); do ln -s "$$PWD/$$file" $(O)/kmod/$$file; done
	@touch $@

.PHONY: module modules kernel-tree
module modules_install: MAKEOVERRIDES :=
modules: module
module: kernel-tree $(OBJ)/kmod.done
	+$(Q)$(KBUILD) modules

kernel-tree:
	@[ -e $(call quote,$(KDIR))/Makefile ] || { \
		echo 'No kernel build tree at' $(call quote,$(KDIR).); \
		echo 'Install linux-headers-$(KERNELRELEASE) (RHEL: kernel-devel), or set KDIR.'; \
		false; } >&2

# SPDX-License-Identifier: MIT
# The source tarball, and the packages, which are built from it.

DIST := $(O)/dist
TARBALL := $(DIST)/pmctl-$(VERSION).tar.gz
DIST_ROOTS := $(wildcard .ci .clang-format .clang-tidy .gitignore Kbuild Makefile dkms.conf *.md \
	LICENSES docs include kmod packaging tests user)
DIST_EXCLUDES := probes.h *.o *.ko *.mod *.mod.c .*.cmd modules.order Module.symvers *~ .*.swp \
	__pycache__

# The same sources give the same bytes.
SOURCE_DATE_EPOCH ?= $(shell [ -e .git ] && git log -1 --format=%ct 2>/dev/null || stat -c %Y dkms.conf)

$(TARBALL): FORCE
	$(call step,TAR)
	$(Q)tar -c -f $@ -I 'gzip -9n' --sort=name --owner=0 --group=0 --numeric-owner \
		--mode=u+w,go-w,a+rX --mtime=@$(SOURCE_DATE_EPOCH) $(DIST_EXCLUDES:%=--exclude='%') \
		--transform='s,^,pmctl-$(VERSION)/,S' $(DIST_ROOTS)

.PHONY: dist deb rpm
dist: $(TARBALL)

deb rpm: $(TARBALL)
	$(Q)packaging/install-packages build $@
	$(Q)$(SCRIPT) packaging/make-$@ $(TARBALL) $(VERSION)

# SPDX-License-Identifier: GPL-2.0-only

obj-m := pmctl.o
pmctl-y := $(addprefix kmod/,account.o copy.o counter_list.o device.o domain.o event.o hotplug.o \
	hw_counter.o main.o netlink.o pmu.o policy.o quota.o set.o share.o thread.o topology.o)

pmctl-version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"$$/\1/p' $(src)/dkms.conf)
ccflags-y := -I$(src)/include/uapi -I$(src)/include -I$(obj)/kmod \
	-DPMCTL_VERSION=\"$(pmctl-version)\"

quiet_cmd_pmctl_probe = PROBE   $@
      cmd_pmctl_probe = $(CONFIG_SHELL) $< $(CC) $(filter-out -Wp%,$(c_flags)) >$@

targets += kmod/probes.h
$(obj)/kmod/probes.h: $(src)/kmod/probe.sh FORCE
	$(call if_changed,pmctl_probe)

$(addprefix $(obj)/,$(pmctl-y)): $(obj)/kmod/probes.h

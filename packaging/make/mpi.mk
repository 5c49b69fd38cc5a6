# SPDX-License-Identifier: MIT
# pmctl-mpi, the only program that links MPI. It is built if MPICC is found; MPICC= leaves it out.

# The mpicc on the path compiles for this machine, against shared libraries.
MPICC ?= $(if $(CROSS_COMPILE)$(SYSROOT)$(STATIC),,mpicc)

CLEAN += bin/pmctl-mpi
LINT_CPPFLAGS += $(patsubst -I%,-isystem %,$(call pkg_config,--cflags mpich))

ifneq ($(if $(MPICC),$(shell command -v $(firstword $(MPICC)))),)
MPI_OWN_OBJS := $(call objects,$(call find,user/mpi,*.c))
MPI_OBJS := $(MPI_OWN_OBJS) $(filter-out %/cli/main.o,$(CLI_OBJS)) $(COMMON_OBJS)

$(MPI_OWN_OBJS) $(O)/bin/pmctl-mpi $(OBJ)/pmctl-mpi: private override CC := $(MPICC)
$(MPI_OWN_OBJS): $(call stamp,MPICC)

# $(call link_mpi,LIBDIR RELATIVE TO BINDIR)
link_mpi = $(LINK) -o $@ $(MPI_OBJS) $(LIBPMCTL) $(call origin_rpath,$(1)) $(PACKAGE_LIBS) \
	$(SYSTEM_LIBS) $(LDLIBS)

$(O)/bin/pmctl-mpi: $(MPI_OBJS) $(LIBPMCTL) $(RELINK)
	$(call step,LD)
	$(Q)$(call link_mpi,../lib)

$(OBJ)/pmctl-mpi: $(MPI_OBJS) $(LIBPMCTL) $(RELINK) $(call stamp,INSTALL_RPATH)
	$(Q)$(call link_mpi,$(INSTALL_RPATH))

user: $(O)/bin/pmctl-mpi
install: $(OBJ)/pmctl-mpi
endif

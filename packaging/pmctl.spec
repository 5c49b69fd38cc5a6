# SPDX-License-Identifier: MIT
# `make rpm` takes the version from dkms.conf, and a test keeps this one equal to it.

# The drop-in for LIKWID lies outside the library path, and must not stand in for the real one.
%global __provides_exclude ^liblikwid\\.so
%global __provides_exclude_from /pkgconfig/likwid\\.pc$
%global likwid %{_libdir}/pmctl/likwid

Name: pmctl
Version: 1.1.0
Release: 1%{?dist}
Summary: Measure the energy, memory traffic and flops of a program
License: MIT
Source0: pmctl-%{version}.tar.gz
BuildRequires: gcc, gcc-gfortran, make
BuildRequires: pkgconfig(json-c), pkgconfig(libnl-genl-3.0), pkgconfig(zlib)
Requires: %{name}-libs%{?_isa} = %{version}-%{release}
Suggests: %{name}-dkms

%description
pmctl reads hardware counters for a whole program or for marked regions of it,
and counts what cores share only once, however many threads and ranks watch.

%package libs
Summary: Libraries, event tables and groups of pmctl
Requires: libnl3
Recommends: libpfm

%description libs
libpmctl, libpmctl-marker and a drop-in for LIKWID's Marker API.

%package devel
Summary: Headers and Fortran modules for pmctl
License: MIT AND GPL-2.0 WITH Linux-syscall-note
Requires: %{name}-libs%{?_isa} = %{version}-%{release}

%description devel
What a C, C++ or Fortran program needs to use pmctl's markers and library.

%package dkms
Summary: Kernel module of pmctl, built by DKMS
License: GPL-2.0-only
BuildArch: noarch
Requires: dkms, gcc, kernel-devel, make
Requires(pre): shadow-utils

%description dkms
The module lets members of the group pmctl count at any perf_event_paranoid.

%prep
%setup -q

# As variables of the environment, the flags are the same for both steps.
# pmctl-mpi is left out: it must be built with the MPI that a site uses.
%global settings PREFIX=%{_prefix} LIBDIR=%{_libdir} MANDIR=%{_mandir} MPICC=
%global flags export CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"

%build
%{flags}
make %{?_smp_mflags} %{settings}

%install
%{flags}
make install dkms-install DESTDIR=%{buildroot} %{settings}

%post libs -p /sbin/ldconfig

%postun libs -p /sbin/ldconfig

%pre dkms
groupadd -f -r pmctl

# After the transaction, so that an upgrade has removed the old build by then.
%posttrans dkms
dkms install pmctl/%{version} || :

%preun dkms
dkms remove pmctl/%{version} --all || :

%files
%doc README.md docs/*.md docs/*.png
%{_bindir}/pmctl
%{_libdir}/pmctl/libpmctl-openmp.so
%{_prefix}/lib/pmctl/python/
%{_mandir}/man1/*
%{_datadir}/bash-completion/

%files libs
%license LICENSES/MIT.txt
%{_libdir}/libpmctl*.so.*
%{_libdir}/pmctl/
%exclude %{_libdir}/pmctl/libpmctl-openmp.so
%exclude %{_prefix}/lib/pmctl/python
%exclude %{likwid}/liblikwid.so
%exclude %{likwid}/liblikwid.a
%exclude %{likwid}/include
%exclude %{likwid}/lib/liblikwid.so
%exclude %{likwid}/lib/liblikwid.a
%exclude %{likwid}/lib/cmake
%exclude %{likwid}/lib/pkgconfig
%{_datadir}/pmctl/

%files devel
%{_includedir}/pmctl*
%{_includedir}/linux/pmctl.h
%{_libdir}/libpmctl*.so
%{_libdir}/libpmctl*.a
%{likwid}/liblikwid.so
%{likwid}/liblikwid.a
%{likwid}/include
%{likwid}/lib/liblikwid.so
%{likwid}/lib/liblikwid.a
%{likwid}/lib/cmake/
%{likwid}/lib/pkgconfig/
%{_libdir}/pkgconfig/*.pc
%{_libdir}/cmake/pmctl/
%{_mandir}/man3/*

%files dkms
%license LICENSES/GPL-2.0-only.txt LICENSES/Linux-syscall-note.txt
/usr/src/pmctl-%{version}/
/usr/lib/udev/rules.d/60-pmctl.rules
/usr/lib/sysusers.d/pmctl.conf
/usr/lib/modules-load.d/pmctl.conf

# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034 # the other scripts read these variables
# The emulated machines.

MACHINES='a64fx-exact a64fx-small a64fx a64fx-24 fugaku grace'
MACHINES+=' skylake cascadelake-ap icelake granite alderlake epyc'
MEMORY_MB=2048

# numa_nodes CPUS...: one node for each range of CPUs; "-" is a node with memory only.
numa_nodes() {
	local node=0 cpus

	for cpus; do
		[[ $cpus == - ]] && cpus= || cpus=,cpus=$cpus
		hardware+=(-object "memory-backend-ram,id=m$node,size=$((MEMORY_MB / $#))M"
			-numa "node,nodeid=$node,memdev=m$node$cpus")
		node=$((node + 1))
	done
}

# a64fx_distances NODES: CMGs come in pairs, and Fugaku has two sets of four nodes.
a64fx_distances() {
	local from to distance

	for ((from = 0; from < $1; from++)); do
		for ((to = from + 1; to < $1; to++)); do
			distance=$((from % 4 == to % 4 ? 10 : from % 4 / 2 == to % 4 / 2 ? 20 : 30))
			distance=$((distance + (from / 4 == to / 4 ? 0 : 30)))
			hardware+=(-numa "dist,src=$from,dst=$to,val=$distance")
		done
	done
}

# packages COUNT CPUS [SHAPE]: packages of one node each. SHAPE is QEMU's, as in cores=2,threads=2.
packages() {
	local ranges=() first

	for ((first = 0; first < $1 * $2; first += $2)); do
		ranges+=("$first-$((first + $2 - 1))")
	done
	hardware+=(-smp "$(($1 * $2)),sockets=$1,${3:-cores=$2}")
	numa_nodes "${ranges[@]}"
}

arm_machine() {
	arch=arm64 emulator=qemu-system-aarch64 virtio=device
	hardware+=(-machine 'virt,gic-version=3' -cpu "$1")
	boot_options+=(console=ttyAMA0)
}

# x86_machine CPU [PACKAGES CPUS SHAPE]
x86_machine() {
	arch=amd64 emulator=qemu-system-x86_64 virtio=pci
	hardware+=(-machine q35 -cpu "$1")
	boot_options+=(console=ttyS0 no_timer_check tsc=reliable)
	packages "${2:-2}" "${3:-4}" "${4-}"
}

simulated_a64fx() {
	arm_machine a64fx,pmu=off
	model=a64fx
}

# describe_machine NAME [CPUS]
#
# Sets arch, emulator, virtio (its transport), hardware (QEMU's options), boot_options (the
# kernel's) and model (the simulator's, empty where there is none).
describe_machine() {
	hardware=(-m "$MEMORY_MB") model=$1
	# A busy host stops virtual CPUs for seconds, which is no fault of the guest.
	boot_options=(panic=-1 oops=panic loglevel=5 nosoftlockup rcupdate.rcu_cpu_stall_suppress=1
		cryptomgr.notests audit=0)

	[[ ! ${2-} || $1 == a64fx-exact ]] || die "--cpus is for a64fx-exact only"
	case $1 in
	a64fx-exact)
		arm_machine a64fx
		hardware+=(-icount shift=0 -smp "${2:-1},sockets=1")
		model=
		return
		;;
	a64fx-small) simulated_a64fx && packages 4 4 && a64fx_distances 4 ;;
	a64fx-24) simulated_a64fx && packages 4 6 && a64fx_distances 4 ;;
	a64fx) simulated_a64fx && packages 4 12 && a64fx_distances 4 ;;
	fugaku)
		simulated_a64fx
		hardware+=(-smp '60,sockets=5,cores=12')
		numa_nodes 0 1-11 - - 12-23 24-35 36-47 48-59
		a64fx_distances 8
		boot_options+=(maxcpus=2 'late_cpus="12 59"')
		;;
	grace) arm_machine max,midr=0x410fd4f0,pmu=off,pauth=off,sme=off,sve128=on && packages 1 8 ;;
	skylake) x86_machine Skylake-Server 2 4 cores=2,threads=2 ;;
	cascadelake-ap) x86_machine Cascadelake-Server 2 4 dies=2,cores=2 ;;
	icelake) x86_machine Icelake-Server,model=106 ;;
	granite) x86_machine Icelake-Server,model=173 ;;
	alderlake) x86_machine Skylake-Client,model=151 1 8 ;;
	epyc) x86_machine EPYC-Milan ;;
	*) die "unknown machine '$1' ($MACHINES)" ;;
	esac
	# Only a64fx-exact measures costs, so only it pays for the kernel's usual defences.
	boot_options+=(mitigations=off nokaslr init_on_alloc=0)
	# Only its CPUs take turns in one thread, which makes it safe for a kernel to patch itself.
	boot_options+=(patch_early=yes)
}

#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# ENERGY_NODE, on made-up sensors.
# shellcheck disable=SC2016 # the scripts are for the measured shell

load sensors

CRAY=sys/cray/pm_counters
export CRAY

# measure SCRIPT
measure() {
	made_up pmctl stat -g ENERGY_NODE -o out.csv bash -c "$1"
}

# meter NUMBER LABEL WATTS [DIRECTORY]: an ACPI power meter.
meter() {
	local files=sys/class/hwmon/hwmon$1/${4-device}

	put "$files/name" power_meter
	put "$files/power1_oem_info" "$2"
	put "$files/power1_average" "${3}000000"
	put "$files/power1_average_interval" 50
}

@test "Cray's joules are exact, and the parts are not added to the node" {
	for name in energy cpu_energy memory_energy accel0_energy accel1_energy; do
		put "$CRAY/$name" '1000 J 1700000000000000 us'
	done
	meter 0 '' 500
	measure 'put $CRAY/energy "1900 J 1 us"; put $CRAY/cpu_energy "1200 J"
		put $CRAY/memory_energy "1050 J"; put $CRAY/accel0_energy "1300 J"
		put $CRAY/accel1_energy "1100 J"; sleep 0.35'
	[ "$(total 'Energy node' value,unit,status)" = 900,J,ok ]
	[ "$(total 'Energy total') $(total 'Energy sockets') $(total 'Energy memory')" = '900 200 50' ]
	[ "$(total 'Energy accelerators')" = 400 ]
}

@test "a restart of Cray's counters is a gap" {
	put $CRAY/energy '10 J'
	put $CRAY/startup 1
	measure 'put $CRAY/startup 2; put $CRAY/energy "50 J"'
	[ "$(total 'Energy node' status)" = partial ]
}

@test "on Grace Hopper the modules add up, and what lies inside them does not" {
	for socket in 0 1; do
		meter "${socket}0" "Module Power Socket $socket" 600
		meter "${socket}1" "Grace Power Socket $socket" 200
		meter "${socket}2" "CPU Power Socket $socket" 150
		meter "${socket}3" "SysIO Power Socket $socket" 10
	done
	measure 'sleep 1'
	near "$(total 'Power node')" 1200 10
	near "$(total 'Power sockets')" 400 10
	near "$(total 'Power cores')" 300 10
	[[ $(total 'Energy node' status,note) == estimated,*integrated-power*sockets-only* ]]
}

@test "power is sampled during the run, not only at its ends" {
	meter 0 '' 0 .
	measure 'file=sys/class/hwmon/hwmon0/power1_average
		put $file 100000000; start=$EPOCHREALTIME; sleep 1; put $file 0
		echo "$start $EPOCHREALTIME" >times; sleep 0.2'
	near "$(total 'Energy node')" "$(awk '{ print 100 * ($2 - $1) }' times)" 25
	[[ $(total 'Energy node' note) != *sockets-only* ]]
}

@test "the largest unnamed meter stands for the node, before AMD's sockets and never a battery" {
	for number in 0 1; do
		put sys/class/hwmon/hwmon$number/name amd_hsmp_hwmon
		put sys/class/hwmon/hwmon$number/power1_input 100000000
	done
	meter 2 '' 900
	put sys/class/hwmon/hwmon2/device/power1_is_battery 1
	measure 'sleep 1'
	near "$(total 'Power node')" 200 10
	meter 3 '' 300
	meter 4 '' 450
	measure 'sleep 1'
	near "$(total 'Power node')" 450 10
	near "$(total 'Power sockets')" 200 10
}

@test "time in which pmctl was stopped is left out, and said to be" {
	meter 0 '' 100
	measure 'kill -STOP $PPID; sleep 2.5; kill -CONT $PPID; sleep 0.1'
	[[ $(total 'Energy node' status,note) == partial,*not-sampled* ]]
}

@test "without a sensor, or with one that gives no number, there is no value" {
	measure true
	[ "$(total 'Energy node' value,status,note)" = ,unsupported,no-node-sensor ]
	put $CRAY/energy unknown
	measure true
	[[ $(total 'Energy node' value,note) == ,read-failed* ]]
}

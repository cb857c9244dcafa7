package main

import (
	"time"

	"golang.org/x/sys/unix"
)

// cpuTime is the user and system time of all of a process's threads.
func cpuTime(pid int) (time.Duration, error) {
	const schedulerClock = 2 // as clock_getcpuclockid(3) builds the id
	var used unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &used)
	return time.Duration(used.Nano()), err
}

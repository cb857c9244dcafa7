package rig

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// MemoryKiB reads a field of /proc/PID/status.
func MemoryKiB(pid int, field string) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(status)) {
		if words := strings.Fields(line); len(words) == 3 && words[0] == field+":" {
			return strconv.Atoi(words[1])
		}
	}
	return 0, fmt.Errorf("the status of process %d has no %s", pid, field)
}

package rig

import "syscall"

// ownGroup starts a process group, whose leader dies with a test that panics or times out.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

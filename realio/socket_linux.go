package realio

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// moreFollows holds a reply's header back until its range is sent too.
const moreFollows = unix.MSG_MORE

// These calls cannot block, so the scheduler need not hear of them. Telling it
// would wake its monitor thread on each request to a node that was idle.

func readSocket(fd int, p []byte) (int, error) { return socketCall(unix.SYS_RECVFROM, fd, p, 0) }

func writeSocket(fd int, p []byte) (int, error) {
	return socketCall(unix.SYS_SENDTO, fd, p, unix.MSG_NOSIGNAL)
}

func socketCall(call uintptr, fd int, p []byte, flags uintptr) (int, error) {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), flags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

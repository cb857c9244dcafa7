package realio

import "golang.org/x/sys/unix"

// moreFollows is Linux's MSG_MORE, which macOS lacks.
const moreFollows = 0

func readSocket(fd int, p []byte) (int, error)  { return unix.Read(fd, p) }
func writeSocket(fd int, p []byte) (int, error) { return unix.Write(fd, p) }

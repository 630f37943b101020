package sandbox

import "syscall"

// A child in the background has a process group of its own, so that Ctrl-C reaches the parent alone, which then stops
// things in order.
func childAttributes(background bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: background, Pdeathsig: syscall.SIGKILL}
}

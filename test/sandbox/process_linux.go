package sandbox

import "syscall"

// A child has a process group of its own so that Ctrl-C reaches the parent alone, which then stops things in order.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

//go:build unix

package helm

import (
	"syscall"
	"time"
)

// processorTime is what this process has used. Unlike the time that has passed, it does not depend on the machine's load.
func processorTime() time.Duration {
	var usage syscall.Rusage
	// It fails only on a wrong argument.
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

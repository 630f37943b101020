//go:build !linux

package sandbox

import "syscall"

// Only Linux can tie a child's life to its parent's. Elsewhere a child stays in the parent's process group, so that at
// least Ctrl-C and a closed terminal reach it.
func childAttributes(bool) *syscall.SysProcAttr { return nil }

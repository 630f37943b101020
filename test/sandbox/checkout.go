package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Root returns the checkout that holds this program (bin/sandbox) or else the working directory (a test).
func Root() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	cwd, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for _, dir := range []string{filepath.Dir(program), cwd} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(dir, "hack", "controlplane", "go.mod")); err == nil {
				return dir, nil
			}
		}
	}
	return "", fmt.Errorf("neither %s nor %s is inside a checkout of Wheelwright", program, cwd)
}

// Make runs the checkout's make targets, so that a plain `go test` finds programs that are built and current.
func Make(ctx context.Context, targets ...string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	// go test runs several packages at once, and one must not replace a program that another has just built and started.
	makefile, err := os.Open(filepath.Join(root, "Makefile"))
	if err != nil {
		return err
	}
	defer makefile.Close()
	if err := syscall.Flock(int(makefile.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", makefile.Name(), err)
	}
	cmd := exec.CommandContext(ctx, "make", append([]string{"--silent"}, targets...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = root, os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("make %v: %w", targets, err)
	}
	return nil
}

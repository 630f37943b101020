package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

func TestTheSandboxLeavesNoProcessAndRunsAgainInItsDirectory(t *testing.T) {
	must(t, sandbox.Make(t.Context(), "sandbox"))
	root, err := sandbox.Root()
	must(t, err)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	start := func(clusters string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(root, "bin", "sandbox"), "--dir", dir, "--clusters", clusters)
		cmd.Dir, cmd.Stderr, cmd.SysProcAttr = "/", os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		stdout, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if strings.HasPrefix(lines.Text(), "Ready") {
				return cmd
			}
		}
		t.Fatalf("the sandbox ended before it was ready: %v", cmd.Wait())
		return nil
	}

	first := start("1")
	if !exists("ready") || !exists("hub.kubeconfig") || !exists("cluster1.kubeconfig") {
		t.Error("the ready file or a kubeconfig is missing")
	}
	// etcd, and for each of two clusters an API server, a controller manager and one of our programs.
	if got := processesIn(t, dir); len(got) != 7 {
		t.Errorf("got processes %v, want 7", got)
	}
	must(t, first.Process.Kill())
	_ = first.Wait() // It was killed.
	must(t, wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return len(processesIn(t, dir)) == 0, nil
	}))

	second := start("0")
	if exists("cluster1.kubeconfig") {
		t.Error("the kubeconfig of a cluster that is gone is still there")
	}
	must(t, second.Process.Signal(os.Interrupt))
	must(t, second.Wait())
	if left := processesIn(t, dir); len(left) > 0 || exists("ready") {
		t.Errorf("after SIGINT, processes %v are left, and the ready file exists: %t", left, exists("ready"))
	}
}

// processesIn returns the processes whose working directory is under dir.
func processesIn(t *testing.T, dir string) []string {
	t.Helper()
	links, err := filepath.Glob("/proc/[0-9]*/cwd")
	must(t, err)
	return slices.DeleteFunc(links, func(link string) bool {
		cwd, _ := os.Readlink(link) // One that has ended has none.
		return !strings.HasPrefix(cwd, dir+"/")
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

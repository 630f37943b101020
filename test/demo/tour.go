package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

const (
	addon    = "hello"
	patience = 3 * time.Minute

	v1     = "nginx:1.27"
	v2     = "nginx:1.28"
	broken = "nginx:broken"
)

// tour runs the commands that a user would, and checks that each does what its heading says.
type tour struct {
	fleet *sandbox.Sandbox
	root  string
	// err is the first thing that went wrong, after which nothing more is done.
	err error
}

func (t *tour) run(ctx context.Context) error {
	t.kubectl(ctx, "get", "managedclusters")

	t.heading("Installing an addon")
	t.addonctl(ctx, 0, withFiles("apply --wait", "placement", "template-v1", "addon")...)
	t.expect(ctx, v1alpha1.PhaseCompleted, v1, v1, v1)

	t.heading("Previewing an upgrade, and rolling it out one cluster at a time")
	t.addonctl(ctx, 1, withFiles("diff", "template-v2")...)
	t.addonctl(ctx, 0, withFiles("apply --wait", "template-v2")...)
	t.expect(ctx, v1alpha1.PhaseCompleted, v2, v2, v2)

	t.heading("Shipping a broken release with kubectl, which stops at the first cluster")
	t.kubectl(ctx, withFiles("apply", "template-broken")...)
	t.addonctl(ctx, 1, "wait", addon)
	t.expect(ctx, v1alpha1.PhaseHalted, broken, v2, v2)

	t.heading("Undoing it, and seeing who did what")
	t.addonctl(ctx, 0, "rollback", addon, "--wait")
	t.expect(ctx, v1alpha1.PhaseCompleted, v2, v2, v2)
	t.addonctl(ctx, 0, "history", addon)

	t.heading("Letting the hub roll a broken release back by itself")
	t.addonctl(ctx, 0, withFiles("apply", "policy", "template-broken")...)
	t.expect(ctx, v1alpha1.PhaseRolledBack, v2, v2, v2)
	return t.err
}

func heading(text string) {
	fmt.Printf("\n=== %s\n", text)
}

func (t *tour) heading(text string) {
	if t.err == nil {
		heading(text)
	}
}

// withFiles is a command and some of the example's files.
func withFiles(command string, files ...string) []string {
	args := strings.Fields(command)
	for _, file := range files {
		args = append(args, "-f", "examples/hello/"+file+".yaml")
	}
	return args
}

func (t *tour) kubectl(ctx context.Context, args ...string) {
	t.command(t.fleet.Hub.Kubectl(ctx, args...), "kubectl", 0)
}

func (t *tour) addonctl(ctx context.Context, exitCode int, args ...string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	t.command(t.fleet.Hub.Addonctl(ctx, args...), "addonctl", exitCode)
}

func (t *tour) command(cmd *exec.Cmd, name string, exitCode int) {
	if t.err != nil {
		return
	}
	line := strings.Join(append([]string{name}, cmd.Args[1:]...), " ")
	fmt.Printf("\n$ %s\n", line)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.root, os.Stdout, os.Stdout
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != exitCode {
		t.err = errors.Join(fmt.Errorf("%s: it should have ended with the exit code %d", line, exitCode), err)
	}
}

// expect shows the addon's status once it has reached the phase, and what each cluster really runs.
func (t *tour) expect(ctx context.Context, phase v1alpha1.Phase, want ...string) {
	if t.err != nil {
		return
	}
	if err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		rollout, err := t.fleet.Hub.Wheelwright.WheelwrightV1alpha1().AddOnRollouts().Get(ctx, addon, metav1.GetOptions{})
		return err == nil && rollout.Status.Phase == phase, err
	}); err != nil {
		t.err = fmt.Errorf("waiting for the phase %s: %w", phase, err)
	}
	t.addonctl(ctx, 0, "status", addon)
	if t.err == nil {
		t.err = t.showImages(ctx, want)
	}
}

func (t *tour) showImages(ctx context.Context, want []string) error {
	var images []string
	fmt.Println()
	for _, cluster := range t.fleet.Clusters {
		web, err := cluster.Kube.AppsV1().Deployments(addon).Get(ctx, "web", metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("%s: %w", cluster.Name, err)
		}
		images = append(images, web.Spec.Template.Spec.Containers[0].Image)
		fmt.Printf("%s has %s\n", cluster.Name, images[len(images)-1])
	}
	if !slices.Equal(images, want) {
		return fmt.Errorf("the clusters should have %v", want)
	}
	return nil
}

package main

import (
	"context"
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
	t.apply(ctx, "placement", "template-v1", "addon")
	t.wait(ctx, true)
	t.expect(ctx, v1alpha1.PhaseCompleted, v1, v1, v1)

	t.heading("Upgrading it, one cluster at a time")
	t.apply(ctx, "template-v2")
	t.wait(ctx, true)
	t.expect(ctx, v1alpha1.PhaseCompleted, v2, v2, v2)

	t.heading("Shipping a broken release, which stops at the first cluster")
	t.apply(ctx, "template-broken")
	t.wait(ctx, false)
	t.expect(ctx, v1alpha1.PhaseHalted, broken, v2, v2)

	t.heading("Letting the hub roll it back")
	t.apply(ctx, "policy")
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

func (t *tour) apply(ctx context.Context, files ...string) {
	args := []string{"apply"}
	for _, file := range files {
		args = append(args, "-f", "examples/hello/"+file+".yaml")
	}
	t.kubectl(ctx, args...)
}

func (t *tour) kubectl(ctx context.Context, args ...string) {
	t.command(t.fleet.Hub.Kubectl(ctx, args...), "kubectl", true)
}

func (t *tour) wait(ctx context.Context, succeeds bool) {
	t.command(t.fleet.Hub.Addonctl(ctx, "wait", addon, "--timeout", "3m"), "addonctl", succeeds)
}

func (t *tour) command(cmd *exec.Cmd, name string, succeeds bool) {
	if t.err != nil {
		return
	}
	line := strings.Join(append([]string{name}, cmd.Args[1:]...), " ")
	fmt.Printf("\n$ %s\n", line)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.root, os.Stdout, os.Stdout
	if err := cmd.Run(); succeeds && err != nil {
		t.err = fmt.Errorf("%s: %w", line, err)
	} else if !succeeds && err == nil {
		t.err = fmt.Errorf("%s: it succeeded, and should have failed", line)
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
	t.command(t.fleet.Hub.Addonctl(ctx, "status", addon), "addonctl", true)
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

package sandbox

import (
	"context"
	"os"
	"os/exec"
)

// Command returns a command, not yet started, whose KUBECONFIG is that of this cluster's admin. It ends with the
// context and, on Linux, with this process.
func (c *Cluster) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	// Ports are used again, so the discovery cache in the user's home could describe another sandbox.
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.file("cache"))
	cmd.SysProcAttr = childAttributes(false)
	return cmd
}

// Kubectl returns a command that runs kubectl as this cluster's admin.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) *exec.Cmd {
	return c.Command(ctx, c.plane.Tool("kubectl"), args...)
}

package sandbox

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
)

func startPlane(t *testing.T) *ControlPlane {
	t.Helper()
	must(t, Make(t.Context(), "controlplane"))
	plane, err := StartControlPlane(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(plane.Stop)
	return plane
}

func TestAProcessThatEndsEarlyIsReportedWithItsLog(t *testing.T) {
	p, err := startPlane(t).Run("quitter", "sh", "-c", "echo no such flag >&2; exit 3")
	must(t, err)
	err = p.WaitUntil(t.Context(), "ready", func(context.Context) error { return errors.New("not yet") })
	wantError(t, err, "exit status 3")
	wantError(t, err, "no such flag")
}

func TestAProcessCanBeRestartedAndKilledUntilTheSandboxStops(t *testing.T) {
	plane := startPlane(t)
	p, err := plane.Run("server", "sh", "-c", "trap 'echo down; exit 0' TERM; echo up; while :; do sleep 0.05; done")
	must(t, err)
	waitForLog := func(want string) {
		t.Helper()
		must(t, p.WaitUntil(t.Context(), want, func(context.Context) error {
			log, err := os.ReadFile(p.Log)
			if got := strings.Join(strings.Fields(string(log)), " "); got != want {
				return errors.Join(err, errors.New(got))
			}
			return nil
		}))
	}
	waitForLog("up")
	must(t, p.Restart())
	waitForLog("up down up")
	p.Kill()
	wantError(t, p.Err(), "killed")
	must(t, p.Start())
	waitForLog("up down up up")

	plane.Stop()
	wantError(t, p.Err(), "killed")
	wantError(t, p.Start(), "the sandbox has stopped")
}

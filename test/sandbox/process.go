package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	startTimeout = 3 * time.Minute
	stopTimeout  = 30 * time.Second
	pollInterval = 100 * time.Millisecond
	logTailBytes = 4096
)

// Process is a program that the control plane supervises. It is not started again unless that is asked for.
type Process struct {
	Name string
	// Log is the file that takes the output of all its runs.
	Log string

	program string
	args    []string
	dir     string

	mu      sync.Mutex
	current *run
	retired bool
}

type run struct {
	process *os.Process
	done    chan struct{}
	err     error
}

// Run starts a program, with its output in logs/NAME.log. The program ends with Stop and, on Linux, with this process,
// however that ends. It runs in a private directory, so paths in its arguments must be absolute.
func (cp *ControlPlane) Run(name, program string, args ...string) (*Process, error) {
	log, err := cp.claimLog(name)
	if err != nil {
		return nil, err
	}
	p := &Process{Name: name, Log: log, program: program, args: args, dir: cp.state}
	if err := p.Start(); err != nil {
		return nil, err
	}
	cp.mu.Lock()
	cp.processes = append(cp.processes, p)
	cp.mu.Unlock()
	return p, cp.onStop(p.retire)
}

// Processes returns all that Run has started, running or not.
func (cp *ControlPlane) Processes() []*Process {
	cp.mu.Lock()
	defer cp.mu.Unlock()
	return slices.Clone(cp.processes)
}

func (cp *ControlPlane) claimLog(name string) (string, error) {
	return cp.files.claim(filepath.Join("logs", name+".log"))
}

// Start runs the program again after it has ended. It does nothing while the program runs.
func (p *Process) Start() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.retired {
		return fmt.Errorf("starting %s: the sandbox has stopped", p.Name)
	}
	if p.current != nil && !p.current.ended() {
		return nil
	}
	log, err := os.OpenFile(p.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.Command(p.program, p.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = p.dir, log, log, childAttributes(true)
	r := &run{done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux signals a child when the thread that made it ends, so this thread is kept for as long as the child lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- cmd.Start()
		r.err = cmd.Wait()
		close(r.done)
	}()
	if err := <-started; err != nil {
		return fmt.Errorf("starting %s: %w", p.Name, err)
	}
	r.process, p.current = cmd.Process, r
	return nil
}

// PID returns the process ID of the latest run.
func (p *Process) PID() int { return p.latest().process.Pid }

// Done is closed when the latest run has ended.
func (p *Process) Done() <-chan struct{} { return p.latest().done }

// Stop sends SIGTERM and waits. It fails if the program does not exit with status 0, or has to be killed.
func (p *Process) Stop() error {
	r := p.latest()
	if r.ended() {
		return nil
	}
	_ = r.process.Signal(syscall.SIGTERM) // It fails only if the process has just ended.
	select {
	case <-r.done:
		if r.err != nil {
			return p.failure(fmt.Errorf("did not shut down cleanly: %w", r.err))
		}
		return nil
	case <-time.After(stopTimeout):
		r.kill()
		return p.failure(fmt.Errorf("was still running %s after SIGTERM", stopTimeout))
	}
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() { p.latest().kill() }

// Restart is Stop and then Start.
func (p *Process) Restart() error { return errors.Join(p.Stop(), p.Start()) }

// Err returns nil while the program runs, and afterwards how it ended, with the end of its log.
func (p *Process) Err() error {
	r := p.latest()
	switch {
	case !r.ended():
		return nil
	case r.err != nil:
		return p.failure(fmt.Errorf("has ended: %w", r.err))
	default:
		return p.failure(errors.New("has ended"))
	}
}

// WaitUntil polls check until it succeeds. It fails as soon as the program ends, or after three minutes.
func (p *Process) WaitUntil(ctx context.Context, state string, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.Done():
			return p.Err()
		case <-ctx.Done():
			return p.failure(fmt.Errorf("is not %s: %w: %w", state, ctx.Err(), err))
		case <-time.After(pollInterval):
		}
	}
}

func (p *Process) retire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retired = true
	p.current.kill()
}

func (p *Process) latest() *run {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current
}

func (p *Process) failure(cause error) error {
	tail, err := readTail(p.Log)
	if err != nil {
		tail = err.Error()
	}
	return fmt.Errorf("%s %w\n%s ends with:\n%s", p.Name, cause, p.Log, tail)
}

func (r *run) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

func (r *run) kill() {
	_ = r.process.Kill() // It fails only if the process has ended.
	<-r.done
}

func readTail(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	tail, err := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-logTailBytes), logTailBytes))
	return strings.TrimSpace(string(tail)), err
}

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"

	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

const (
	quietPeriod = time.Second
	// idleShare of a core is more than a manager needs for leases, and less than it takes while it works.
	idleShare = 0.15
	// quietAttempts bounds the wait for a manager that is never idle.
	quietAttempts = 60
	mebibyte      = 1 << 20
)

// sample is the state of all counters at one time.
type sample struct {
	at time.Time
	// The CPU seconds of the manager, of the API server with etcd and the garbage collector, and of this process.
	manager, server, clusters float64
	// managerPID tells a restart, after which the manager's CPU time counts from zero.
	managerPID    int
	peakMiB       float64
	etcdBytes     float64
	clusterWrites int64
	// writes are all requests to write, by verb, resource and outcome.
	writes map[string]int
}

// measure times do, in which the benchmark itself makes ownWrites, and counts on until the hub is quiet again.
func (b *bench) measure(ctx context.Context, c contest, phase string, ownWrites int, do func() error) error {
	if _, err := b.quiet(ctx, 1); err != nil {
		return err
	}
	before, err := b.sample(ctx)
	if err != nil {
		return err
	}
	// Reading the metrics has cost the API server some time.
	if err := b.readProcesses(&before); err != nil {
		return err
	}
	endProfiles := b.startProfiles(ctx, c, phase)
	err = do()
	seconds := time.Since(before.at).Seconds()
	var after sample
	if periods := 1; err == nil {
		if phase == restart {
			periods = 5
		}
		after, err = b.quiet(ctx, periods)
	}
	if err := errors.Join(err, endProfiles()); err != nil {
		return err
	}
	if after.managerPID != before.managerPID {
		before.manager = 0
	}
	n := float64(b.clusters)
	r := result{
		Contender: c.contender, Case: c.name, Phase: phase, Seconds: seconds,
		ManagerCPU: after.manager - before.manager, ServerCPU: after.server - before.server, ClustersCPU: after.clusters - before.clusters,
		ClusterWrites: float64(after.clusterWrites-before.clusterWrites) / n,
		EtcdKiB:       max(0, after.etcdBytes-before.etcdBytes) / 1024 / n, PeakMiB: after.peakMiB, Requests: map[string]int{},
	}
	total := 0
	for kind, count := range after.writes {
		if made := count - before.writes[kind]; made > 0 {
			r.Requests[kind] = made
			total += made
		}
	}
	r.ManagerWrites = float64(total-ownWrites-int(after.clusterWrites-before.clusterWrites)) / n
	b.report.add(r)
	return nil
}

// quiet returns the first sample after which, for so many periods, nothing was written and the manager was idle.
func (b *bench) quiet(ctx context.Context, periods int) (sample, error) {
	first, err := b.sample(ctx)
	if err != nil {
		return first, err
	}
	last, calm, attempts := first, 0, 0
	err = b.waiter().until(ctx, 0, func(ctx context.Context) (string, error) {
		time.Sleep(quietPeriod)
		next, err := b.sample(ctx)
		idle := next.manager-last.manager < idleShare*next.at.Sub(last.at).Seconds()
		if calm++; !idle || !maps.Equal(next.writes, last.writes) {
			first, calm = next, 0
		}
		if last, attempts = next, attempts+1; attempts == quietAttempts {
			b.report.warn(fmt.Sprintf("the hub was not quiet after %d tries; the next result includes that noise", attempts))
		} else if calm < periods {
			return "the hub to be quiet", err
		}
		return "", err
	})
	return first, err
}

func (b *bench) sample(ctx context.Context) (sample, error) {
	var s sample
	if err := b.readProcesses(&s); err != nil {
		return s, err
	}
	stored, err := b.etcdBytes(ctx)
	if err != nil {
		return s, fmt.Errorf("reading etcd's metrics: %w", err)
	}
	s.etcdBytes, s.clusterWrites = stored-float64(b.fleet.LeaseBytes.Load()), b.fleet.Writes.Load()
	s.writes, err = b.writes(ctx)
	return s, err
}

func (b *bench) readProcesses(s *sample) error {
	servers := []*sandbox.Process{b.api.APIServer, b.plane.Etcd}
	if b.collecting {
		servers = append(servers, b.collector)
	}
	manager, managerErr := usageOf(b.manager...)
	server, serverErr := usageOf(servers...)
	own, ownErr := usageOfPID(os.Getpid())
	s.at, s.manager, s.server, s.clusters, s.peakMiB, s.managerPID = time.Now(), manager.cpu, server.cpu, own.cpu, manager.peakMiB, b.manager[0].PID()
	return errors.Join(managerErr, serverErr, ownErr)
}

type usage struct{ cpu, residentMiB, peakMiB float64 }

func usageOf(processes ...*sandbox.Process) (sum usage, err error) {
	for _, p := range processes {
		u, err := usageOfPID(p.PID())
		if err != nil {
			return sum, errors.Join(p.Err(), err)
		}
		sum = usage{sum.cpu + u.cpu, sum.residentMiB + u.residentMiB, sum.peakMiB + u.peakMiB}
	}
	return sum, nil
}

func usageOfPID(pid int) (usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, err
	}
	stat, statErr := process.Stat()
	status, statusErr := process.NewStatus()
	return usage{stat.CPUTime(), float64(status.VmRSS) / mebibyte, float64(status.VmHWM) / mebibyte}, errors.Join(statErr, statusErr)
}

// writes leaves out leases, and reviews, which are questions.
func (b *bench) writes(ctx context.Context) (map[string]int, error) {
	text, err := b.api.Kube.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the API server's metrics: %w", err)
	}
	series, err := metric(text, "apiserver_request_total")
	writes := map[string]int{}
	for _, s := range series {
		verb, resource := string(s.Metric["verb"]), string(s.Metric["resource"])
		if slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"}, verb) && resource != "leases" && !strings.HasSuffix(resource, "reviews") {
			resource = strings.TrimSuffix(resource+"/"+string(s.Metric["subresource"]), "/")
			writes[fmt.Sprint(verb, " ", resource, " ", s.Metric["code"])] += int(s.Value)
		}
	}
	return writes, err
}

// etcdBytes is the size of all keys and values that etcd was ever given.
func (b *bench) etcdBytes(ctx context.Context) (float64, error) {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", b.plane.EtcdSocket())
	}}}
	text, err := get(ctx, client, "http://localhost/metrics")
	if err != nil {
		return 0, err
	}
	series, err := metric(text, "etcd_debugging_mvcc_total_put_size_in_bytes")
	if err != nil {
		return 0, err
	}
	return float64(series[0].Value), nil
}

// metric parses only the lines of one metric: the API server has tens of thousands of others.
func metric(text []byte, name string) (model.Vector, error) {
	var lines bytes.Buffer
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, []byte(name)) {
			lines.Write(line)
		}
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(&lines)
	if err != nil || families[name] == nil {
		return nil, errors.Join(fmt.Errorf("there is no metric %s", name), err)
	}
	return expfmt.ExtractSamples(&expfmt.DecodeOptions{}, families[name])
}

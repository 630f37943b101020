package admin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/assemble"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
	"github.com/wheelwright-ocm/wheelwright/pkg/snapshot"
	"github.com/wheelwright-ocm/wheelwright/pkg/trial"
)

var errUnpinned = errors.New("the hub has not fetched its chart")

// configs is a state as rollout.Configs. It answers as the hub's catalog does for the same objects.
type configs struct {
	*contents
	ctx   context.Context
	state revision.State
	// withoutPins is enough for a release's ID.
	withoutPins bool
	// unavailable is a failure to read, which says nothing about the configs.
	unavailable error
}

func (c *contents) configsOf(ctx context.Context, state revision.State) *configs {
	return &configs{contents: c, ctx: ctx, state: state}
}

// Lookup is part of rollout.Configs.
func (c *configs) Lookup(config addonv1alpha1.AddOnConfig) (v1alpha1.ReleaseConfig, error) {
	ref, _ := revision.ConfigRef(config)
	e := c.state[ref]
	if e == nil {
		return v1alpha1.ReleaseConfig{}, resolve.ErrNotFound
	}
	if kind, _ := resolve.KindOf(config.ConfigGroupResource); !kind.Assembled {
		return v1alpha1.ReleaseConfig{AddOnConfig: config, SpecHash: e.SpecHash, Snapshot: e.Content}, nil
	}
	result, err := c.assemble(config)
	if err != nil || result.Source == nil || c.withoutPins {
		return result.Config, err
	}
	pin, err := c.pin(c.ctx, e.Pin)
	if err != nil {
		return result.Config, c.fail(err)
	} else if pin == nil {
		return result.Config, errUnpinned
	}
	result.Config.Chart = pin.Of(*result.Source)
	return result.Config, nil
}

func (c *configs) assemble(config addonv1alpha1.AddOnConfig) (assemble.Result, error) {
	result, err := assemble.Assembler{Name: c.store.Name, HashKey: c.hashKey, Read: c.read}.Assemble(config)
	if err == nil {
		c.add(result.Config.Snapshot, result.Snapshot)
	}
	return result, err
}

func (c *configs) read(config addonv1alpha1.AddOnConfig) (assemble.Object, error) {
	ref, _ := revision.ConfigRef(config)
	e := c.state[ref]
	if e == nil {
		return assemble.Object{}, resolve.ErrNotFound
	}
	content, err := c.get(c.ctx, e.Content)
	if err != nil {
		return assemble.Object{}, c.fail(err)
	}
	return assemble.Object{
		Content: content.Content, SpecHash: e.SpecHash, UseAs: e.Annotation(v1alpha1.UseAsAnnotation), NameOnCluster: e.Annotation(v1alpha1.NameOnClusterAnnotation),
	}, nil
}

func (c *configs) fail(err error) error {
	c.unavailable = fmt.Errorf("%w: %w", trial.ErrUnavailable, err)
	return c.unavailable
}

// pin returns nil if there is none.
func (c *contents) pin(ctx context.Context, name string) (*snapshot.Pin, error) {
	c.mu.Lock()
	pin, known := c.pins[name]
	c.mu.Unlock()
	if known {
		return pin, nil
	}
	pin, err := c.store.ReadPin(ctx, name)
	if err == nil {
		c.setPin(name, pin)
	}
	return pin, err
}

func (c *contents) setPin(name string, pin *snapshot.Pin) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pins[name] = pin
}

func (c *contents) getAll(ctx context.Context, names []string) ([]v1alpha1.Snapshot, error) {
	snapshots := make([]v1alpha1.Snapshot, len(names))
	for i, name := range names {
		var err error
		if snapshots[i], err = c.get(ctx, name); err != nil {
			return nil, fmt.Errorf("%w: %w", trial.ErrUnavailable, err)
		}
	}
	return snapshots, nil
}

// release parses the named snapshots, once in a request.
func (c *contents) release(ctx context.Context, names []string) (*render.Release, error) {
	key := strings.Join(names, " ")
	cached, _ := c.parsed.Get(key)
	if release, found := cached.(*render.Release); found {
		return release, nil
	}
	snapshots, err := c.getAll(ctx, names)
	if err != nil {
		return nil, err
	}
	release, err := render.Parse(snapshots)
	if err == nil {
		c.parsed.Add(key, release)
	}
	return release, err
}

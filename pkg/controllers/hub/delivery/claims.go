package delivery

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"

	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
	"github.com/wheelwright-ocm/wheelwright/pkg/work"
)

const claimsPause = 100 * time.Millisecond

// errClaimsUnknown says that a hub that has just started has yet to look at another addon of the cluster.
var errClaimsUnknown = errors.New("the claims of the cluster's other addons are not known yet")

// claims has, by cluster and addon, the plan whose objects that addon holds. It is nil for one that was seen to hold none.
type claims struct {
	mu    sync.Mutex
	plans map[string]map[string]*work.Plan
}

// in needs the lock.
func (c *claims) in(cluster string) map[string]*work.Plan {
	if c.plans[cluster] == nil {
		c.plans[cluster] = map[string]*work.Plan{}
	}
	return c.plans[cluster]
}

func (c *claims) seen(addon *install) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if plans := c.in(addon.Namespace); plans[addon.Name] == nil {
		plans[addon.Name] = nil
	}
}

func (c *claims) drop(key string) {
	cluster, addon, _ := cache.SplitMetaNamespaceKey(key)
	c.mu.Lock()
	defer c.mu.Unlock()
	if delete(c.plans[cluster], addon); len(c.plans[cluster]) == 0 {
		delete(c.plans, cluster)
	}
}

// claim takes a plan's objects for its addon. Works that are already written hold theirs; others must find them free.
func (c *templateController) claim(addon *install, plan *work.Plan, writes bool) error {
	c.claims.mu.Lock()
	defer c.claims.mu.Unlock()
	plans := c.claims.in(addon.Namespace)
	if writes {
		// While it is refused, an addon stands in nobody's way: two that share an object can so both move on to new content.
		plans[addon.Name] = nil
		for _, other := range hubapi.ByIndex[*install](c.installs.informer, cache.NamespaceIndex, addon.Namespace) {
			if _, seen := plans[other.Name]; !seen && c.works.exist(other) {
				if _, a := c.orders(other); len(a.Snapshots) > 0 {
					return errClaimsUnknown
				}
			}
		}
		var others []*work.Plan
		for _, name := range slices.Sorted(maps.Keys(plans)) {
			if plans[name] != nil {
				others = append(others, plans[name])
			}
		}
		if err := plan.Contest(others); err != nil {
			return refusalError{err}
		}
	}
	plans[addon.Name] = plan
	return nil
}

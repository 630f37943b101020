package apply

import (
	"fmt"
	"maps"
	"slices"
	"sync"
)

// claim is one owner's wish for an object. Of the owners that are not suspended, the one with the lowest rank holds it.
type claim struct {
	Rank int `json:"rank,omitempty"`
	// Wants is the manifest's hash. It is empty for an owner that needs the object and does not care what is in it.
	Wants string `json:"wants,omitempty"`
}

// claims is the index of all inventories by object.
type claims struct {
	changed func(Owner)

	mu        sync.Mutex
	byObject  map[Ref]map[Owner]claim
	suspended map[Owner]bool
}

// stake records an owner's wish, and says whether another owner holds the object. An owner is a guest of another only
// if both want the same, or in a Namespace.
func (c *claims) stake(owner Owner, ref Ref, wants string) (mine claim, guest bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := c.byObject[ref]
	before, had := all[owner]
	mine = claim{Rank: before.Rank, Wants: wants}
	if !had {
		for _, other := range all {
			mine.Rank = max(mine.Rank, other.Rank+1)
		}
	}
	holder, held := owner, mine
	for other, theirs := range all {
		if theirs.Wants != "" && !c.suspended[other] && theirs.Rank < held.Rank {
			holder, held = other, theirs
		}
	}
	if holder != owner && wants != "" && held.Wants != wants && !ref.is(namespaceKind) {
		return before, true, fmt.Errorf("%s holds it with other content: make the two manifests the same, or keep it in one of them", holder)
	}
	if !had || before != mine {
		c.setLocked(owner, ref, mine)
		c.tellOthers(owner, ref)
	}
	return mine, holder != owner, nil
}

func (c *claims) restore(inv inventory) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.suspended[inv.Owner] = inv.Suspended
	for _, e := range inv.Entries {
		if e.Fate != fateForeign {
			c.setLocked(inv.Owner, e.Ref, e.claim)
		}
	}
}

func (c *claims) setLocked(owner Owner, ref Ref, mine claim) {
	if c.byObject[ref] == nil {
		c.byObject[ref] = map[Owner]claim{}
	}
	c.byObject[ref][owner] = mine
}

// withdraw ends an owner's claim and says whether others have one. It is one step, so that of two owners that leave
// at once, one knows that it was the last.
func (c *claims) withdraw(owner Owner, ref Ref) (othersRemain bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, had := c.byObject[ref][owner]; had {
		delete(c.byObject[ref], owner)
		c.tellOthers(owner, ref)
	}
	if len(c.byObject[ref]) > 0 {
		return true
	}
	delete(c.byObject, ref)
	return false
}

func (c *claims) suspend(inv inventory) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.suspended[inv.Owner] == inv.Suspended {
		return
	}
	c.suspended[inv.Owner] = inv.Suspended
	for _, e := range inv.Entries {
		c.tellOthers(inv.Owner, e.Ref)
	}
}

func (c *claims) tellOthers(owner Owner, ref Ref) {
	for other := range c.byObject[ref] {
		if other != owner {
			c.changed(other)
		}
	}
}

func (c *claims) owners(ref Ref) []Owner {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.byObject[ref]))
}

func (c *claims) anyIn(namespace string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ref := range c.byObject {
		if ref.Namespace == namespace {
			return true
		}
	}
	return false
}

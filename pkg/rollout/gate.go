package rollout

import (
	"slices"
	"strconv"
	"time"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
)

// awaitPromotion holds a placement whose release has a changed default until the stages before it have proved theirs.
func (p *pass) awaitPromotion(l *lane) *problem {
	if l.spec == nil {
		return nil
	}
	at := slices.IndexFunc(p.Policy.Promotion, func(s v1alpha1.PromotionStage) bool { return s.PlacementRef == l.spec.PlacementRef })
	if at < 0 || !l.changesDefault(resolve.Defaults(p.Addon)) {
		return nil
	}
	for _, stage := range p.Policy.Promotion[:at] {
		before := p.lane(resolve.PlacementName(stage.PlacementRef))
		switch together := before.Pin != nil && l.Pin != nil && before.Pin.Revision == l.Pin.Revision; {
		case together:
		case l.Pin != nil:
			// That stage was not sent back, so it has nothing to prove.
			continue
		case before.Pin != nil:
			return problemf(ReasonPromotion, "placement %s was rolled back from this change: publish a fix", before.Placement)
		}
		if before.LastKnownGood == nil || before.LastKnownGood.ID != before.asked.ID {
			return problemf(ReasonPromotion, "placement %s has to complete first", before.Placement)
		}
		if end := before.CompletedAt.Add(stage.Soak.Duration); !p.reached(end) {
			return problemf(ReasonPromotion, "placement %s soaks until %s", before.Placement, end.UTC().Format(time.RFC3339))
		}
		// A soak that nobody looks at would prove nothing.
		if i := slices.IndexFunc(before.members, (*member).broken); i >= 0 {
			return problemf(ReasonPromotion, "cluster %s of placement %s is broken", before.members[i].Name, before.Placement)
		}
	}
	return nil
}

// changesDefault says that the configs that the lane inherits are not those of its last known good release.
func (l *lane) changesDefault(defaults []addonv1alpha1.AddOnConfig) bool {
	inherited := func(release *v1alpha1.Release) []v1alpha1.ReleaseConfig {
		if release == nil {
			return nil
		}
		var configs []v1alpha1.ReleaseConfig
		// Of the layers of a chart, only the first can be the default.
		layerDue := resolve.Names(defaults, v1alpha1.ChartResource)
		for _, config := range release.Configs {
			layer := config.ConfigGroupResource == v1alpha1.ChartResource
			if resolve.Survives(config.ConfigGroupResource, l.spec.Configs) && (!layer || layerDue) {
				configs, layerDue = append(configs, config), layerDue && !layer
			}
		}
		return configs
	}
	return !slices.Equal(inherited(l.Release), inherited(l.LastKnownGood))
}

// gate is an approval that has not been given.
type gate struct {
	// from is the first group that waits, or nil if all do.
	from *GroupID
	why  *problem
}

func (g *gate) holds(l *lane, m *member) *problem {
	if g == nil || g.from != nil && l.strategy.compareGroups(m.Group, *g.from) < 0 {
		return nil
	}
	return g.why
}

// nextApproval returns the first approval that the lane's release lacks, and lists it after those that it has. It is
// listed only once the rollout has got that far, so that nobody approves a release before the canary has tried it.
func (p *pass) nextApproval(l *lane, reached bool) *gate {
	l.Approvals = nil
	if l.spec == nil || l.Release == nil || l.proven() || l.Hurry {
		return nil
	}
	for _, g := range p.gates(l) {
		approval := v1alpha1.Approval{}
		what := "placement " + l.Placement
		if g.from != nil {
			approval.Group, what = g.from.Name, g.from.String()+" of "+what
		}
		// The time tells a release from the same one asked for again later.
		approval.ID = digest(l.Placement, approval.Group, l.Release.ID, strconv.FormatInt(l.StartedAt.UnixMicro(), 10))
		if approval.Approved = slices.Contains(p.approved, approval.ID); approval.Approved {
			l.Approvals = append(l.Approvals, approval)
			continue
		}
		g.why = problemf(ReasonApproval, "%s needs approval: run `addonctl approve %s`", what, p.Name)
		if reached && !slices.ContainsFunc(l.members, func(m *member) bool {
			return (m.State == Waiting || m.State.holdsSlot()) && g.holds(l, m) == nil
		}) {
			l.Approvals = append(l.Approvals, approval)
		}
		return g
	}
	return nil
}

// gates returns the lane's approval rules in the order in which the rollout meets them.
func (p *pass) gates(l *lane) []*gate {
	var whole, groups []*gate
	for _, rule := range p.Policy.Approval {
		if rule.PlacementRef != l.spec.PlacementRef {
			continue
		}
		if rule.Group == "" {
			whole = []*gate{{}}
			continue
		}
		var first *GroupID
		for _, m := range l.members {
			if m.Group.Name == rule.Group && (first == nil || m.Group.Index < first.Index) {
				first = &m.Group
			}
		}
		if first != nil {
			groups = append(groups, &gate{from: first})
		}
	}
	slices.SortFunc(groups, func(a, b *gate) int { return l.strategy.compareGroups(*a.from, *b.from) })
	return append(whole, groups...)
}

package rollout

import "github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"

// takeOrders carries out the rollbacks that the lane has not seen, and ends a pin once the spec asks for something new.
// An order holds only for the release that the spec asked for when it was given, so none hurries or hides a later change.
func (p *pass) takeOrders(l *lane) {
	if l.Pin != nil && l.Pin.Over != l.asked.ID {
		l.Pin = nil
	}
	for _, order := range p.Orders {
		for _, target := range order.Targets {
			if order.Revision <= p.Memory.Published || target.Placement != l.Placement || target.Over != l.asked.ID {
				continue
			}
			if l.Release == nil || l.Release.ID != target.Release.ID {
				p.start(l, &target.Release)
			}
			if l.Pin, l.Hurry = nil, order.Now; target.Release.ID != target.Over {
				l.Pin = &v1alpha1.Pin{Revision: order.Revision, To: order.To, Over: target.Over}
			}
		}
	}
}

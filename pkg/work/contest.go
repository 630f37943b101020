package work

import (
	"fmt"
	"slices"

	workv1 "open-cluster-management.io/api/work/v1"
)

// Writes says whether the plan has manifests to send that the works do not have.
func (p *Plan) Writes(live []*workv1.ManifestWork) bool {
	return slices.ContainsFunc(p.Steps(live), func(s Step) bool { return s.Op == Write })
}

// Contest names an object of which another addon's plan wants something else. A klusterlet would apply the two in turn for ever.
func (p *Plan) Contest(others []*Plan) error {
	if len(others) == 0 {
		return nil
	}
	mine := p.index()
	for _, other := range others {
		for _, part := range other.parts {
			for _, theirs := range part.objects {
				if o := mine[theirs.ref].object; o != nil && o.sum != theirs.sum && !o.fixed && !theirs.fixed && o.groupKind() != namespaceKind {
					return fmt.Errorf("%s: addon %s holds it, with other content", o.ref, other.addon)
				}
			}
		}
	}
	return nil
}

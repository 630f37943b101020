package revision

import "github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"

// Edit is what one field manager has changed in the objects themselves.
type Edit struct {
	Actor  string
	Record *Record
}

// Edits returns the revisions that take a revision's state to what the objects are now, one for each editor.
func (s State) Edits(world State, editor func(Ref) string) []Edit {
	var actors []string
	byActor := map[string][]Change{}
	found, kept := State{}, world.Trim()
	for _, c := range s.Compare(world) {
		switch {
		case c.Op == v1alpha1.OpCreate && !IsRoot(c.Ref):
			// It is there for whichever edit comes to refer to it.
			found[c.Ref] = c.After
		default:
			actor := editor(c.Ref)
			if byActor[actor] == nil {
				actors = append(actors, actor)
			}
			byActor[actor] = append(byActor[actor], c)
		}
	}
	for _, ref := range found.Refs() {
		if len(actors) == 0 && kept[ref] != nil {
			actors = []string{editor(ref)}
		}
	}

	var edits []Edit
	for _, actor := range actors {
		// An earlier editor may have stopped referring to what a later one uses, so all that exists is on offer each time.
		objects := found.Clone()
		for ref, e := range kept {
			if s[ref] == nil && !IsRoot(ref) {
				objects[ref] = e
			}
		}
		record := s.Next(byActor[actor], objects)
		edits, s = append(edits, Edit{actor, record}), record.State
	}
	return edits
}

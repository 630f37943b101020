package revision

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// State is a set of objects. That of a revision is one that Trim has made.
type State map[Ref]*Entry

// Clone returns a state that can be edited.
func (s State) Clone() State {
	clone := make(State, len(s))
	maps.Copy(clone, s)
	return clone
}

// Set puts an entry in the state or, if that is nil, takes the object out.
func (s State) Set(ref Ref, e *Entry) {
	if s[ref] = e; e == nil {
		delete(s, ref)
	}
}

// Refs are in the order in which objects are written.
func (s State) Refs() []Ref { return slices.SortedFunc(maps.Keys(s), Compare) }

// Closure lists the objects that make up these addons, whether or not the state has them.
func (s State) Closure(addons ...string) []Ref {
	var refs []Ref
	seen := sets.New[Ref]()
	add := func(more ...Ref) {
		for _, ref := range more {
			if !seen.Has(ref) {
				seen.Insert(ref)
				refs = append(refs, ref)
			}
		}
	}
	for _, addon := range addons {
		add(AddOnRef(addon), PolicyRef(addon))
	}
	for i := 0; i < len(refs); i++ {
		if e := s[refs[i]]; e != nil {
			add(e.Uses...)
		}
	}
	return refs
}

func (s State) addons() sets.Set[string] {
	names := sets.New[string]()
	for ref := range s {
		if IsRoot(ref) {
			names.Insert(ref.Name)
		}
	}
	return names
}

// Reach names, in order, the addons that any of the objects is part of. A binding is part of its namespace's placements.
func (s State) Reach(refs ...Ref) []string {
	wanted, bound, reached := sets.New(refs...), sets.New[string](), sets.New[string]()
	for _, ref := range refs {
		if ref.Kind == BindingKind {
			bound.Insert(ref.Namespace)
		} else if IsRoot(ref) {
			reached.Insert(ref.Name)
		}
	}
	for addon := range s.addons() {
		if slices.ContainsFunc(s.Closure(addon), func(ref Ref) bool {
			return wanted.Has(ref) || ref.Kind == PlacementKind && bound.Has(ref.Namespace)
		}) {
			reached.Insert(addon)
		}
	}
	return sets.List(reached)
}

// Used are the objects that are part of any addon.
func (s State) Used() sets.Set[Ref] {
	return sets.New(s.Closure(s.addons().UnsortedList()...)...)
}

// Trim returns the objects that are part of an addon, or were published.
func (s State) Trim() State {
	used, trimmed := s.Used(), s.Clone()
	maps.DeleteFunc(trimmed, func(ref Ref, e *Entry) bool { return !e.Published && !used.Has(ref) })
	return trimmed
}

// Version changes with the content of any of an addon's objects, and is empty if there is no such addon.
func (s State) Version(addon string) string {
	if s[AddOnRef(addon)] == nil {
		return ""
	}
	sum := sha256.New()
	for _, ref := range s.Closure(addon) {
		if e := s[ref]; e != nil && !e.Blank {
			fmt.Fprintln(sum, ref, e.Content)
			if KindOf(ref.Kind).OptIn {
				fmt.Fprintf(sum, "%q %q\n", e.Annotation(v1alpha1.UseAsAnnotation), e.Annotation(v1alpha1.NameOnClusterAnnotation))
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:10])
}

// Checksum is the same for equal states. The snapshots' names in it key it, so it confirms no guess at any content.
func (s State) Checksum() string {
	sum := sha256.New()
	for _, ref := range s.Refs() {
		fmt.Fprintf(sum, "%s %s %q\n", ref, s[ref].Content, s[ref].Marks)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Change is how one object differs between two states. One of the entries may be nil.
type Change struct {
	Ref           Ref
	Op            v1alpha1.ChangeOp
	Before, After *Entry
}

// Compare returns what has to be written to make the state into another, in order. Deletions come last.
func (s State) Compare(after State) []Change {
	var written, deleted []Change
	for ref := range sets.KeySet(s).Union(sets.KeySet(after)) {
		switch c := (Change{ref, v1alpha1.OpUpdate, s[ref], after[ref]}); {
		case c.Before.Same(c.After):
		case c.After == nil:
			c.Op = v1alpha1.OpDelete
			deleted = append(deleted, c)
		case c.Before == nil:
			c.Op = v1alpha1.OpCreate
			fallthrough
		default:
			written = append(written, c)
		}
	}
	slices.SortFunc(written, func(a, b Change) int { return Compare(a.Ref, b.Ref) })
	slices.SortFunc(deleted, func(a, b Change) int { return Compare(b.Ref, a.Ref) })
	return append(written, deleted...)
}

// RefsOf names the objects that change.
func RefsOf(changes []Change) []Ref {
	refs := make([]Ref, len(changes))
	for i, c := range changes {
		refs[i] = c.Ref
	}
	return refs
}

package git

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
)

// How refs are named.
const (
	BranchPrefix = "refs/heads/"
	TagPrefix    = "refs/tags/"
)

// Target is what to follow: a branch, a revision or, with neither, the default branch.
type Target struct{ Branch, Revision string }

// Ref is the name of the target's branch or tag, if it is one.
func (t Target) Ref() string {
	if t.Revision != "" {
		return TagPrefix + strings.TrimPrefix(t.Revision, TagPrefix)
	}
	return BranchPrefix + strings.TrimPrefix(t.Branch, BranchPrefix)
}

// IsHash says that a text is all 40 digits of a hash.
func IsHash(text string) bool { return plumbing.IsHash(text) }

// Tip is what a target stands for at one moment.
type Tip struct {
	Commit string
	// Branch is empty for a revision, and if the server does not name its default branch.
	Branch string
	// want is what to ask the server for: for an annotated tag, the tag. It is zero if the server lists no such thing.
	want plumbing.Hash
}

// Refs are a repository's branches and tags.
type Refs struct{ advertised *packp.AdvRefs }

func newRefs(advertised *packp.AdvRefs) Refs {
	kept := *advertised
	kept.References = maps.Collect(func(yield func(string, plumbing.Hash) bool) {
		for name, hash := range advertised.References {
			// Pull requests are often most of them.
			if (strings.HasPrefix(name, BranchPrefix) || strings.HasPrefix(name, TagPrefix)) && !yield(name, hash) {
				return
			}
		}
	})
	return Refs{&kept}
}

// Resolve finds a target among the refs.
func (r Refs) Resolve(target Target) (Tip, error) {
	all := r.advertised
	switch hash, found := all.References[target.Ref()]; {
	case IsHash(target.Revision):
		return Tip{Commit: strings.ToLower(target.Revision)}, nil
	case found && target.Revision != "":
		return Tip{Commit: cmp.Or(all.Peeled[target.Ref()], hash).String(), want: hash}, nil
	case found:
		return Tip{Commit: hash.String(), Branch: strings.TrimPrefix(target.Ref(), BranchPrefix), want: hash}, nil
	case target.Revision != "":
		return Tip{}, fmt.Errorf("the repository has no tag %q, and a commit needs all of its 40 digits", target.Revision)
	case target.Branch != "":
		return Tip{}, fmt.Errorf("the repository has no branch %q", target.Branch)
	case all.Head == nil || all.Head.IsZero():
		return Tip{}, errors.New("the repository is empty, or its default branch does not exist: push, or set branch")
	}
	tip := Tip{Commit: all.Head.String(), want: *all.Head}
	for _, link := range all.Capabilities.Get(capability.SymRef) {
		if branch, found := strings.CutPrefix(link, "HEAD:"+BranchPrefix); found {
			tip.Branch = branch
		}
	}
	return tip, nil
}

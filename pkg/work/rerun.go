package work

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	workv1 "open-cluster-management.io/api/work/v1"
)

// A klusterlet has no way to replace an object, so a Job or a Pod that must run again goes through these phases before
// its work is written whole.
const (
	// taking has the klusterlet own it without changing it: it deletes only what it owns, and owns only what it could apply.
	taking = "take"
	// dropping leaves it out of the work.
	dropping = "drop"
)

// rerun is how a work differs from its plan for the moment. It is kept in the work's stamp, so it survives a restart.
type rerun struct {
	phase     string
	positions []int
}

func (r rerun) has(phase string, position int) bool {
	return r.phase == phase && slices.Contains(r.positions, position)
}

// digest names the spec of the part in this phase.
func (r rerun) digest(part *part) string {
	if r.phase == "" {
		return part.digest
	}
	digest := []byte(part.digest + "-" + r.phase)
	for _, i := range r.positions {
		digest = fmt.Appendf(digest, "-%d", i)
	}
	return string(digest)
}

// rerunIn reads the phase that a work was written in.
func rerunIn(w *workv1.ManifestWork, part *part) (r rerun) {
	digest, intact := stampOf(w)
	words := strings.Split(digest, "-")
	if !intact || len(words) < 3 || words[0] != part.digest || words[1] != taking && words[1] != dropping {
		return rerun{}
	}
	for _, word := range words[2:] {
		i, err := strconv.Atoi(word)
		if err != nil || i >= len(part.objects) {
			return rerun{}
		}
		r.phase, r.positions = words[1], append(r.positions, i)
	}
	return r
}

// nextRerun returns the phase that the work is due to be in.
func (p *Plan) nextRerun(part *part, w *workv1.ManifestWork) (next rerun) {
	if w == nil {
		return rerun{}
	}
	switch r := rerunIn(w, part); {
	case r.phase != "" && !Current(w):
		return r
	case r.phase == taking:
		return rerun{dropping, r.positions}
	}
	for i, o := range part.objects {
		if o.runsOnce() && p.mustRerun(o, statusOf(w, o)) {
			next = rerun{taking, append(next.positions, i)}
		}
	}
	return next
}

// mustRerun says whether a Job or a Pod is left from an earlier admission and has failed, or cannot take this one.
func (p *Plan) mustRerun(o *object, m *workv1.ManifestCondition) bool {
	// A klusterlet does not delete what it has orphaned.
	if m == nil || o.fixed || p.keeps(o) {
		return false
	}
	f := feedback(m.StatusFeedbacks.Values)
	if f.says(markProbe, o.mark) {
		return false
	}
	applied := meta.FindStatusCondition(m.Conditions, workv1.ManifestApplied)
	immutable := applied != nil && (strings.Contains(applied.Message, "field is immutable") || strings.Contains(applied.Message, "pod updates may not change"))
	return immutable || f.says("Failed.status", "True") || f.says("status.phase", "Failed")
}

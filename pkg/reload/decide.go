package reload

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Options widen what restarts a workload.
type Options struct {
	// All treats a workload that has no auto annotation as if that were true.
	All bool
	// OnCreate and OnDelete count a source's coming and going as changes.
	OnCreate, OnDelete bool
}

// Input is what a decision rests on.
type Input struct {
	Options
	Key      Key
	Workload *Workload
	// Record is from the last decision. It is zero at first sight.
	Record Record
	// Sources has each source that the workload follows, with a zero Content if it does not exist.
	Sources map[Source]Content
	// Now is zero if no restart may be put off.
	Now time.Time
}

// Decision is what a workload needs.
type Decision struct {
	Restart bool
	// Reason says why it restarts, or why not.
	Reason string
	// Cause is the first of the sources that restart it.
	Cause Source
	// Record is to be stored in the same write as the restart.
	Record Record
	// RecheckAfter, if not zero, is how long a restart is put off for.
	RecheckAfter time.Duration
}

// maxReasons keeps a reason short when many sources change at once.
const maxReasons = 5

// Decide compares the digests in a workload's record with its sources as they are now.
func Decide(in Input) Decision {
	w, last := in.Workload, in.Record
	if last.Key != in.Key.id() {
		last.Sources, last.Patterns = nil, ""
	}
	d := Decision{Reason: "no source has changed", Record: Record{
		Key: in.Key.id(), Patterns: w.patternsID(in.Key), Sources: map[Source]string{}, Stamp: last.Stamp, Cause: last.Cause, At: last.At,
	}}
	if last.Sources == nil {
		d.Reason = "it is seen for the first time"
	}
	samePatterns := last.Patterns != "" && last.Patterns == d.Record.Patterns

	sources := map[Source]Content{}
	for source := range last.Sources {
		if w.Follows(source, in.Options) {
			sources[source] = Content{}
		}
	}
	maps.Copy(sources, in.Sources)
	var reasons []string
	for _, source := range slices.Sorted(maps.Keys(sources)) {
		content := sources[source]
		_, followed := in.Sources[source]
		before, known := last.Sources[source]
		if _, used := w.uses[source]; samePatterns && !used {
			// The same patterns did not match it then, so it was not there.
			known = true
		}
		if followed {
			d.Record.Sources[source] = content.Digest
		}
		if content.Digest == "" {
			passed := slices.Contains(last.Passed, source)
			content.Ignore, content.Match = passed, !passed
		}
		restarts, rule := w.judge(source, content, in.Options)
		if in.OnDelete && content.Digest != "" && !restarts {
			d.Record.Passed = append(d.Record.Passed, source)
		}
		if !known || before == content.Digest {
			continue
		}
		event, counts := in.event(before, content.Digest)
		if followed && content.Digest == "" && !counts {
			// The pods still have this content, so it is what the source is compared with if it comes back.
			d.Record.Sources[source] = before
		}
		if reason := fmt.Sprintf("%s %s (%s)", source, event, rule); restarts && counts {
			if reasons = append(reasons, reason); len(reasons) == 1 {
				d.Cause = source
			}
		} else {
			d.Reason = reason
		}
	}
	if len(reasons) == 0 {
		return d
	}
	if more := len(reasons) - maxReasons; more > 0 {
		reasons = append(reasons[:maxReasons], fmt.Sprint(more, " more"))
	}
	d.Reason = strings.Join(reasons, ", ")

	if w.pause > 0 && !in.Now.IsZero() {
		if last.PendingSince.IsZero() {
			last.PendingSince = in.Now
		}
		if left := last.PendingSince.Add(w.pause).Sub(in.Now); left > 0 {
			return Decision{Reason: d.Reason + ": waiting for the end of the pause period", Record: last, RecheckAfter: left}
		}
	}
	d.Restart, d.Record.Cause, d.Record.At = true, d.Reason, in.Now
	// The stamp before is part of the next, so that going back to earlier content is a change too.
	d.Record.Stamp = in.Key.sum([]byte(last.Stamp), fmt.Append(nil, d.Record.Sources))
	return d
}

func (o Options) event(before, after string) (event string, counts bool) {
	switch {
	case before == "":
		return "was created", o.OnCreate
	case after == "":
		return "was deleted", o.OnDelete
	default:
		return "changed", true
	}
}

// judge goes through the rules in Reloader's order, and names the first that applies to a source that is followed.
func (w *Workload) judge(source Source, content Content, o Options) (restarts bool, rule string) {
	kind, name := source.Split()
	switch r := w.rules[kind]; {
	case w.dormant:
		return false, "the workload is suspended"
	case content.Ignore:
		return false, "ignored"
	case slices.Contains(r.excluded, name):
		return false, "excluded"
	case r.names(name):
		return true, "named"
	case r.search && content.Match:
		return true, "search and match"
	case r.auto:
		return true, "auto"
	case r.typedAuto:
		return true, "typed auto"
	case o.All && !r.optOut:
		return true, "by default"
	default:
		return false, "not asked for"
	}
}

// patternsID is empty if the workload has no patterns.
func (w *Workload) patternsID(key Key) string {
	if len(w.rules[ConfigMap].patterns)+len(w.rules[Secret].patterns) == 0 {
		return ""
	}
	return key.sum(fmt.Appendf(nil, "%q %q %q", w.rules[ConfigMap].named, w.rules[Secret].named, w.released))
}

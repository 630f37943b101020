// Package health judges whether the objects of an addon work.
package health

import (
	"fmt"
	"slices"
	"strings"
)

// State orders health from best to worst.
type State int

const (
	// Ready means that the newest generation of every object works.
	Ready State = iota
	// Progressing means that something is not ready, and that waiting may be enough.
	Progressing
	// Failed means that something is broken in a way that waiting is unlikely to mend.
	Failed
)

// Verdict is the health of one object, or of a set of them.
type Verdict struct {
	State State
	// Serving is true when every workload that wants pods has a ready one, of any generation.
	Serving bool
	// Message names the object and the cause, as in "Deployment monitoring/agent: 0/2 ready, CrashLoopBackOff".
	// It is empty when the state is Ready.
	Message string
}

// healthy is the verdict on an object that works.
var healthy = Verdict{State: Ready, Serving: true}

// Missing is the verdict on an object that should exist and does not. Applying it again may be enough.
func Missing(kind, namespace, name string) Verdict {
	_, workload := replicaFields[kind]
	return Verdict{State: Progressing, Serving: !workload && kind != "Pod", Message: "not found"}.about(kind, namespace, name)
}

// Worst sums up a set of objects: the worst state, with the first message of that state and a count of the other
// objects that are not ready. It is serving only if all are.
func Worst(verdicts ...Verdict) Verdict {
	worst, unready := healthy, 0
	for _, v := range verdicts {
		if v.State > worst.State {
			worst.State, worst.Message = v.State, v.Message
		}
		if v.State != Ready {
			unready++
		}
		worst.Serving = worst.Serving && v.Serving
	}
	if unready > 1 {
		worst.Message += fmt.Sprintf(", and %d more", unready-1)
	}
	return worst
}

// about puts the object's name before the cause.
func (v Verdict) about(kind, namespace, name string) Verdict {
	if v.State != Ready {
		v.Message = fmt.Sprintf("%s %s: %s", kind, sentence("/", namespace, name), v.Message)
	}
	return v
}

// sentence joins the parts of a message that are not empty.
func sentence(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

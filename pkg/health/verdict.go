// Package health judges whether the objects of an addon work.
package health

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

package adminapi

import "time"

const (
	// grace lets a pod become an endpoint, and spans one of the API server's own checks, which are 30 seconds apart.
	grace        = 45 * time.Second
	firstPause   = 15 * time.Second
	longestPause = 10 * time.Minute
)

// patience decides for how long an APIService that the API server cannot reach stays, and when it is tried again.
type patience struct {
	failingSince, pausedUntil time.Time
	pause                     time.Duration
}

// observe says whether the APIService should exist now, and for how long that holds if it stays unavailable.
func (p *patience) observe(available bool, now time.Time) (register bool, holds time.Duration) {
	switch {
	case available:
		*p = patience{}
		return true, grace
	case now.Before(p.pausedUntil):
		return false, p.pausedUntil.Sub(now)
	case p.failingSince.IsZero():
		p.failingSince = now
	}
	if left := p.failingSince.Add(grace).Sub(now); left > 0 {
		return true, left
	}
	pause := min(max(2*p.pause, firstPause), longestPause)
	*p = patience{pausedUntil: now.Add(pause), pause: pause}
	return false, pause
}

//go:build !unix

package helm

import "time"

var started = time.Now()

// processorTime is the time that has passed, for want of better.
func processorTime() time.Duration { return time.Since(started) }

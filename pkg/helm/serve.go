package helm

import (
	"encoding/json"
	"errors"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == workerName {
		serve()
	}
}

// parent is a worker's line to the process that started it.
type parent struct {
	received chan json.RawMessage
}

// serve is the whole life of a worker.
func serve() {
	debug.SetMaxStack(maxMemory / 4)
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	var deadline atomic.Int64
	deadline.Store(int64(processorTime() + maxProcessorTime))
	go enforceLimits(&deadline)

	p := parent{make(chan json.RawMessage)}
	go func() {
		for input := json.NewDecoder(os.Stdin); ; {
			var message json.RawMessage
			if input.Decode(&message) != nil {
				os.Exit(0)
			}
			p.received <- message
		}
	}()
	for {
		var j job
		p.receive(&j)
		deadline.Store(int64(processorTime() + maxProcessorTime))
		var a answer
		result, err := j.do(p)
		if err == nil {
			a.Result, err = json.Marshal(result)
		}
		if fault, is := errors.AsType[*Error](err); is {
			a.Error = fault
		} else if err != nil {
			a.Error = &Error{Message: err.Error()}
		}
		p.send(a)
	}
}

func (p parent) send(a answer) {
	if json.NewEncoder(os.Stdout).Encode(a) != nil {
		os.Exit(1)
	}
}

func (p parent) receive(into any) {
	if json.Unmarshal(<-p.received, into) != nil {
		os.Exit(1)
	}
}

// enforceLimits counts memory as it is mapped, so it stops one huge allocation before much of that is touched.
func enforceLimits(deadline *atomic.Int64) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(samples)
		switch {
		case samples[0].Value.Uint64()-samples[1].Value.Uint64() > maxMemory:
			os.Exit(exitOutOfMemory)
		case processorTime() > time.Duration(deadline.Load()):
			os.Exit(exitOutOfTime)
		}
	}
}

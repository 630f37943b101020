package git

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/wheelwright-ocm/wheelwright/pkg/source/remote"
)

// Limits of one repository.
const (
	// MaxRefsBytes bounds the list of its refs.
	MaxRefsBytes = 32 << 20
	// MaxPackBytes bounds what is downloaded for a commit, and MaxUnpackedBytes what that unpacks to.
	MaxPackBytes     = 64 << 20
	MaxUnpackedBytes = 128 << 20
	// MaxFiles bounds a commit's files and directories, and the objects that are downloaded.
	MaxFiles = 100_000
	// MaxDepth bounds how deep directories are nested.
	MaxDepth = 64

	lookTimeout  = 30 * time.Second
	fetchTimeout = 2 * time.Minute
	// sharedFor is how long the last look at a remote is kept for others.
	sharedFor = 5 * time.Minute
)

// Client reads repositories. It is safe for concurrent use.
type Client struct {
	allowed remote.Patterns
	tokens  *cache.Expiring

	mu    sync.Mutex
	looks *cache.Expiring
}

// NewClient returns a client for the URLs that the patterns allow.
func NewClient(allowed remote.Patterns) *Client {
	return &Client{allowed: allowed, tokens: cache.NewExpiring(), looks: cache.NewExpiring()}
}

// Look is what a remote answered when it was asked for its refs.
type Look struct {
	// Began is when it was asked.
	Began time.Time
	Refs  Refs
	Err   error
}

type sharedLook struct {
	sync.Mutex
	last Look
}

// Look returns a look that began after the given time. Callers with the same URL and credential share it, failed or not.
func (c *Client) Look(ctx context.Context, r Remote, after time.Time) Look {
	key := r.key()
	c.mu.Lock()
	kept, _ := c.looks.Get(key)
	shared, found := kept.(*sharedLook)
	if !found {
		shared = &sharedLook{}
	}
	c.looks.Set(key, shared, sharedFor)
	c.mu.Unlock()

	shared.Lock()
	defer shared.Unlock()
	if !shared.last.Began.After(after) {
		shared.last = c.look(ctx, r)
	}
	return shared.last
}

func (c *Client) look(ctx context.Context, r Remote) Look {
	began := time.Now()
	ctx, cancel := within(ctx, lookTimeout)
	defer cancel()
	s, advertised, err := c.open(ctx, r)
	if err != nil {
		return Look{Began: began, Err: cmp.Or(context.Cause(ctx), err)}
	}
	s.close()
	return Look{Began: began, Refs: newRefs(advertised)}
}

func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("the server takes longer than the limit of %s", limit))
}

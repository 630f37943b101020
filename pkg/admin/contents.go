package admin

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/lru"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
	"github.com/wheelwright-ocm/wheelwright/pkg/snapshot"
)

// contents are the snapshots that one request has met, stored or not. It is safe for concurrent use.
type contents struct {
	store   snapshot.Store
	hashKey []byte

	mu    sync.Mutex
	known map[string]v1alpha1.Snapshot
	// pins has nil for one that does not exist, and offered names those that this request is to store.
	pins    map[string]*snapshot.Pin
	offered sync.Map
	parsed  *lru.Cache
}

func (s *Service) newContents() *contents {
	return &contents{store: s.snapshots, hashKey: s.keys.SecretHash, known: map[string]v1alpha1.Snapshot{}, pins: map[string]*snapshot.Pin{}, parsed: lru.New(cachedReleases)}
}

func (c *contents) add(name string, content v1alpha1.Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known[name] = content
}

func (c *contents) have(name string) (v1alpha1.Snapshot, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	content, found := c.known[name]
	return content, found
}

// digest is revision.Digest, and remembers the content.
func (c *contents) digest(object *unstructured.Unstructured) (*revision.Entry, error) {
	e, content, err := revision.Digest(object, c.store.Name)
	if e != nil {
		c.add(e.Content, content)
	}
	return e, err
}

func (c *contents) get(ctx context.Context, name string) (v1alpha1.Snapshot, error) {
	if content, found := c.have(name); found {
		return content, nil
	}
	content, err := c.store.Get(ctx, name)
	if err == nil {
		c.add(name, content)
	}
	return content, err
}

func (c *contents) reader(ctx context.Context) revision.Reader {
	return func(e *revision.Entry) (*unstructured.Unstructured, error) {
		content, err := c.get(ctx, e.Content)
		if err != nil {
			return nil, err
		}
		return e.Object(content.Content)
	}
}

func (c *contents) decode(ctx context.Context, e *revision.Entry, into runtime.Object) error {
	content, err := c.get(ctx, e.Content)
	if err != nil {
		return err
	}
	return e.Decode(content.Content, into)
}

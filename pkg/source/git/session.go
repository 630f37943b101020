package git

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
)

const uploadPack = "git-upload-pack"

// ErrRefused says that the server does not accept the hub's credential, or the hub the server's host key.
var ErrRefused = errors.New("authentication failed")

// session is one talk with a server. go-git's own transports would put no bound on a handshake or on a list of refs, and
// would read the SSH configuration of the hub's machine.
type session interface {
	// advertisement is read first. After it, send may be called once.
	advertisement(ctx context.Context) (io.Reader, error)
	send(ctx context.Context, request []byte) (io.Reader, error)
	close()
}

// open starts a session, which ends with the context at the latest, and reads the server's refs.
func (c *Client) open(ctx context.Context, r Remote) (s session, refs *packp.AdvRefs, err error) {
	if err := errors.Join(c.allowed.Check(r.text), r.Check()); err != nil {
		return nil, nil, err
	}
	switch r.url.Scheme {
	case schemeSSH:
		s, err = dialSSH(ctx, r)
	case schemeGit:
		s, err = dialDaemon(ctx, r)
	default:
		s, err = c.newHTTPSession(ctx, r)
	}
	if err != nil {
		return nil, nil, err
	}
	if refs, err = readRefs(ctx, s); err != nil {
		s.close()
		if errors.Is(err, ErrRefused) {
			c.tokens.Delete(r.key())
		}
		return nil, nil, err
	}
	return s, refs, nil
}

func readRefs(ctx context.Context, s session) (*packp.AdvRefs, error) {
	answer, err := s.advertisement(ctx)
	if err != nil {
		return nil, err
	}
	refs, from := packp.NewAdvRefs(), &boundedReader{Reader: answer, limit: MaxRefsBytes, what: "the server's list of refs"}
	err = refs.Decode(from)
	refusal, refused := errors.AsType[*pktline.ErrorLine](err)
	switch {
	case err == nil || errors.Is(err, packp.ErrEmptyAdvRefs):
		return refs, nil
	case refused:
		return nil, fmt.Errorf("the server says %q", refusal.Text)
	case from.err != nil:
		return nil, from.err
	default:
		// The decoder's error would quote whatever is served at that address.
		return nil, errors.New("the server does not answer as a Git server does, or the repository's hashes are not SHA-1")
	}
}

// LimitError says that a repository is past one of the limits.
type LimitError struct{ what, limit string }

func (e *LimitError) Error() string { return e.what + " is over the limit of " + e.limit }

func overMiB(what string, limit int) error { return &LimitError{what, fmt.Sprint(limit>>20, " MiB")} }

// boundedReader keeps its error, which go-git's decoders do not pass on.
type boundedReader struct {
	io.Reader
	what        string
	limit, read int
	err         error
}

func (b *boundedReader) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.read += n; b.read > b.limit {
		n, err = 0, overMiB(b.what, b.limit)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		b.err = err
	}
	return n, err
}

package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
)

// Commit is one commit, with its files.
type Commit struct {
	Tip
	// Author is as in "Name <address>".
	Author  string
	Subject string
	Files   *Checkout
}

// Fetch downloads what a target stands for now, without its history.
func (c *Client) Fetch(ctx context.Context, r Remote, target Target) (*Commit, error) {
	ctx, cancel := within(ctx, fetchTimeout)
	defer cancel()
	tip, pack, err := c.download(ctx, r, target)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	objects, err := unpack(pack)
	if err != nil {
		return nil, err
	}
	commit, err := object.GetCommit(objects, plumbing.NewHash(tip.Commit))
	if err != nil {
		return nil, fmt.Errorf("the repository has no commit %s on any branch or tag", tip.Commit)
	}
	files, err := checkOut(objects, commit.TreeHash)
	subject, _, _ := strings.Cut(strings.TrimSpace(commit.Message), "\n")
	return &Commit{Tip: tip, Author: commit.Author.String(), Subject: strings.TrimSpace(subject), Files: files}, err
}

func (c *Client) download(ctx context.Context, r Remote, target Target) (Tip, []byte, error) {
	s, advertised, err := c.open(ctx, r)
	if err != nil {
		return Tip{}, nil, err
	}
	defer s.close()
	refs := newRefs(advertised)
	tip, err := refs.Resolve(target)
	if err != nil {
		return tip, nil, err
	}
	request, err := refs.request(tip)
	if err != nil {
		return tip, nil, err
	}
	var text bytes.Buffer
	if err := cmp.Or(request.UploadRequest.Encode(&text), pktline.NewEncoder(&text).EncodeString("done\n")); err != nil {
		return tip, nil, err
	}
	answer, err := s.send(ctx, text.Bytes())
	if err != nil {
		return tip, nil, err
	}
	from := &boundedReader{Reader: answer, limit: MaxPackBytes, what: "the download"}
	pack, err := readPack(from, request)
	if err != nil {
		return tip, nil, cmp.Or(from.err, fmt.Errorf("downloading commit %s: %w", tip.Commit, err))
	}
	return tip, pack, nil
}

// request asks for one commit. A server that gives out only its refs is asked for all of them, with their history.
func (r Refs) request(tip Tip) (*packp.UploadPackRequest, error) {
	offered := r.advertised.Capabilities
	// This keeps multi_ack, which go-git's transports take out, and without which Azure DevOps sends nothing.
	request := packp.NewUploadPackRequestFromCapabilities(offered)
	request.Capabilities.Delete(capability.ThinPack)
	request.Wants = []plumbing.Hash{cmp.Or(tip.want, plumbing.NewHash(tip.Commit))}
	wanted := []capability.Capability{capability.NoProgress, capability.Shallow}
	listed := slices.Collect(maps.Values(r.advertised.References))
	if !tip.want.IsZero() || slices.Contains(listed, request.Wants[0]) || offered.Supports(capability.AllowReachableSHA1InWant) {
		if offered.Supports(capability.Shallow) {
			request.Depth = packp.DepthCommits(1)
		}
	} else if len(listed) > 0 {
		request.Wants = listed
	}
	for _, name := range wanted {
		if offered.Supports(name) {
			if err := request.Capabilities.Set(name); err != nil {
				return nil, err
			}
		}
	}
	return request, nil
}

func readPack(answer io.Reader, request *packp.UploadPackRequest) ([]byte, error) {
	response := packp.NewUploadPackResponse(request)
	if err := response.Decode(io.NopCloser(answer)); err != nil {
		return nil, err
	}
	if request.Capabilities.Supports(capability.Sideband64k) || request.Capabilities.Supports(capability.Sideband) {
		return io.ReadAll(sideband.NewDemuxer(sideband.Sideband64k, response))
	}
	return io.ReadAll(response)
}

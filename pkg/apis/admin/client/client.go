// Package client calls the hub's aggregated API, admin.wheelwright.dev.
package client

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/clientset/scheme"
)

// Client is safe for concurrent use. v1alpha1.CodeOf tells its errors apart, also where it was the API server that refused.
// As any Kubernetes client does, it repeats a request up to ten times while the answer says that a retry can help.
type Client struct{ rest rest.Interface }

// New makes no request.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &v1alpha1.SchemeGroupVersion
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	// It decodes nothing but the Status of an error.
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	if err := rest.SetKubernetesDefaults(config); err != nil {
		return nil, err
	}
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, err
	}
	return &Client{rest: client}, nil
}

// Publish writes objects and deletes addons, as one revision.
func (c *Client) Publish(ctx context.Context, spec v1alpha1.PublicationSpec) (v1alpha1.Outcome, error) {
	return create(ctx, c.rest.Post().Resource(v1alpha1.Publications), v1alpha1.Publication{TypeMeta: typeOf("Publication"), Spec: spec})
}

// Rollback publishes an addon's earlier state again. It is repeated only under an idempotency key: a second one would undo the first.
func (c *Client) Rollback(ctx context.Context, spec v1alpha1.RollbackSpec) (v1alpha1.Outcome, error) {
	request := c.rest.Post().Resource(v1alpha1.Rollbacks)
	if spec.IdempotencyKey == "" {
		request.MaxRetries(0)
	}
	return create(ctx, request, v1alpha1.Rollback{TypeMeta: typeOf("Rollback"), Spec: spec})
}

// Record puts the caller's name to a pause, resume, approval or retry.
func (c *Client) Record(ctx context.Context, spec v1alpha1.ActionSpec) (v1alpha1.Outcome, error) {
	return create(ctx, c.rest.Post().Resource(v1alpha1.Actions), v1alpha1.Action{TypeMeta: typeOf("Action"), Spec: spec})
}

// History returns a page of revisions, newest first. An empty addon means all of them, and a limit of 0 the default.
func (c *Client) History(ctx context.Context, addon string, limit int64, continueToken string) (*v1alpha1.RevisionList, error) {
	options := metav1.ListOptions{Limit: limit, Continue: continueToken}
	if addon != "" {
		options.FieldSelector = fields.OneTermEqualSelector("addon", addon).String()
	}
	return do[v1alpha1.RevisionList](ctx, c.rest.Get().Resource(v1alpha1.Revisions).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion))
}

// Revision returns one revision with its diff.
func (c *Client) Revision(ctx context.Context, number int64) (*v1alpha1.Revision, error) {
	return do[v1alpha1.Revision](ctx, c.rest.Get().Resource(v1alpha1.Revisions).Name(strconv.FormatInt(number, 10)))
}

// Convergence says how far each of an addon's clusters has got.
func (c *Client) Convergence(ctx context.Context, addon string) (*v1alpha1.Convergence, error) {
	return do[v1alpha1.Convergence](ctx, c.rest.Get().Resource(v1alpha1.Convergences).Name(addon))
}

func typeOf(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: kind}
}

func create[T any](ctx context.Context, request *rest.Request, object T) (v1alpha1.Outcome, error) {
	body, err := json.Marshal(object)
	if err != nil {
		return v1alpha1.Outcome{}, err
	}
	answer, err := do[struct{ Status v1alpha1.Outcome }](ctx, request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body))
	if err != nil {
		return v1alpha1.Outcome{}, err
	}
	return answer.Status, nil
}

func do[T any](ctx context.Context, request *rest.Request) (*T, error) {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, coded(err)
	}
	body, _ := result.Raw()
	answer := new(T)
	if err := json.Unmarshal(body, answer); err != nil {
		return nil, fmt.Errorf("reading the hub's answer: %w", err)
	}
	return answer, nil
}

// coded gives a code to what the API server says in the hub's place.
func coded(err error) error {
	switch {
	case v1alpha1.CodeOf(err) != "":
		return err
	case apierrors.IsForbidden(err):
		return v1alpha1.CodeForbidden.Errorf("%v", err)
	case apierrors.IsNotFound(err):
		return v1alpha1.CodeUnavailable.Errorf("%s is not served here: Wheelwright's hub must be running, with --listen and, outside a cluster, --advertise-url", v1alpha1.GroupName)
	case apierrors.IsServiceUnavailable(err), apierrors.IsTooManyRequests(err), apierrors.IsTimeout(err):
		return v1alpha1.CodeUnavailable.Errorf("the hub does not answer at %s: %v", v1alpha1.GroupName, err)
	}
	return err
}

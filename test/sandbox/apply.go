package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// discoveryTimeout is how long a CRD that was just applied may take to be served.
const discoveryTimeout = 10 * time.Second

// ApplyYAML is Apply for the objects in a text of one or more documents.
func (c *Cluster) ApplyYAML(ctx context.Context, text string) error {
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var object *unstructured.Unstructured
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return c.Apply(ctx, objects...)
		case err != nil:
			return fmt.Errorf("reading YAML: %w", err)
		case object != nil:
			objects = append(objects, object)
		}
	}
}

// Apply applies the objects in order, server-side and by force, as the cluster's admin. A field that an earlier Apply
// set and this one lacks is removed.
func (c *Cluster) Apply(ctx context.Context, objects ...*unstructured.Unstructured) error {
	for _, object := range objects {
		if err := c.apply(ctx, object); err != nil {
			return fmt.Errorf("applying %s %s on %s: %w", object.GetKind(), object.GetName(), c.Name, err)
		}
	}
	return nil
}

func (c *Cluster) apply(ctx context.Context, object *unstructured.Unstructured) error {
	mapping, err := c.mapping(ctx, object.GroupVersionKind())
	if err != nil {
		return err
	}
	namespace := object.GetNamespace()
	if namespace == "" && mapping.Scope == meta.RESTScopeNamespace {
		namespace = metav1.NamespaceDefault
	}
	_, err = c.Dynamic.Resource(mapping.Resource).Namespace(namespace).
		Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: "sandbox", Force: true})
	return err
}

func (c *Cluster) mapping(ctx context.Context, kind schema.GroupVersionKind) (mapping *meta.RESTMapping, err error) {
	// The mapper's last answer says more than that the time ran out.
	_ = wait.PollUntilContextTimeout(ctx, pollInterval, discoveryTimeout, true, func(context.Context) (bool, error) {
		if mapping, err = c.mapper.RESTMapping(kind.GroupKind(), kind.Version); meta.IsNoMatchError(err) {
			c.mapper.Reset()
			return false, nil
		}
		return true, nil
	})
	return mapping, err
}

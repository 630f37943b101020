// Package setup installs what the hub needs before its controllers start.
package setup

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelwright-ocm/wheelwright/deploy"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
)

// Profile says how much of a fleet's management is this hub's job. It is a command-line flag.
type Profile string

const (
	// Auto is BesideOCM where OCM's ClusterManager exists, and Standalone elsewhere.
	Auto Profile = "auto"
	// Standalone also installs OCM's CRDs, and runs cluster registration and placement.
	Standalone Profile = "standalone"
	// BesideOCM leaves those to OCM.
	BesideOCM Profile = "beside-ocm"
)

func (p *Profile) String() string { return string(*p) }

// Type names the flag's value in help.
func (*Profile) Type() string { return "profile" }

// Set takes the flag's value.
func (p *Profile) Set(value string) error {
	switch profile := Profile(value); profile {
	case Auto, Standalone, BesideOCM:
		*p = profile
		return nil
	}
	return fmt.Errorf("must be %s, %s or %s", Auto, Standalone, BesideOCM)
}

// Resolve turns Auto into one of the other two. It does not guess when it cannot look.
func Resolve(ctx context.Context, api *hubapi.API, profile Profile) (Profile, error) {
	if profile != Auto {
		return profile, nil
	}
	clusterManagers := schema.GroupVersionResource{Group: "operator.open-cluster-management.io", Version: "v1", Resource: "clustermanagers"}
	found, err := api.Metadata.Resource(clusterManagers).List(ctx, metav1.ListOptions{})
	switch {
	case apierrors.IsNotFound(err), err == nil && len(found.Items) == 0:
		return Standalone, nil
	case err != nil:
		return "", fmt.Errorf("looking for OCM's ClusterManager to choose a profile: %w", err)
	}
	return BesideOCM, nil
}

// Namespaces creates the hub's namespaces. It comes before leader election, whose Lease is in one of them.
func Namespaces(ctx context.Context, api *hubapi.API) error {
	return deploy.Apply(ctx, api.Dynamic, deploy.HubNamespaces()...)
}

// Install applies the profile's CRDs, roles and policies, and sets the API's keys. The conversion may be nil.
func Install(ctx context.Context, api *hubapi.API, profile Profile, conversion *apiextensionsv1.CustomResourceConversion) (err error) {
	objects := deploy.EveryHub()
	if profile == Standalone {
		objects = append(objects, deploy.Standalone(conversion)...)
	}
	if err := deploy.Apply(ctx, api.Dynamic, objects...); err != nil {
		return err
	}
	api.Keys, err = loadKeys(ctx, api.Kube.CoreV1())
	return err
}

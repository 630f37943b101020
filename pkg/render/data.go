package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// hubData is what the hub's Secrets and ConfigMaps add to a release.
type hubData struct {
	variables map[string]hubVariable
	objects   []*unstructured.Unstructured
	secrets   []string
}

type hubVariable struct {
	value  string
	secret bool
}

func (r *Release) withData(content json.RawMessage) (*Release, error) {
	var data v1alpha1.ConfigData
	if err := decode(content, &data); err != nil {
		return nil, err
	}
	if err := CheckFormat(data.Format, v1alpha1.ConfigDataFormat); err != nil {
		return nil, err
	}
	d := hubData{map[string]hubVariable{}, slices.Clip(r.data.objects), slices.Clip(r.data.secrets)}
	maps.Copy(d.variables, r.data.variables)
	for name, value := range data.Variables {
		if d.variables[name] = (hubVariable{value, data.Secret}); data.Secret {
			d.secrets = append(d.secrets, value)
		}
	}
	if data.Object != nil {
		obj, err := parseManifest(data.Object)
		if err != nil {
			return nil, err
		}
		d.objects = append(d.objects, obj)
		if data.Secret {
			var secret corev1.Secret
			if err := decode(data.Object, &secret); err != nil {
				return nil, err
			}
			for _, value := range secret.Data {
				d.secrets = append(d.secrets, string(value))
			}
		}
	}
	with := *r
	with.data = d
	with.needs = with.clusterReferences()
	return &with, nil
}

// checkNames keeps secret values out of objects' names, which statuses, events and logs cannot do without.
func (r *Release) checkNames() error {
	for _, m := range r.template.manifests {
		for _, name := range Variables(m.title) {
			if r.data.variables[name].secret {
				return fmt.Errorf("%s: the variable %q comes from a Secret, so it cannot be in a name or namespace", m.title, name)
			}
		}
	}
	return nil
}

// delivered are the objects that go to the cluster whole.
func (p *pass) delivered(namespace string) []object {
	var objects []object
	for _, obj := range p.data.objects {
		obj, kind := obj.DeepCopy(), obj.GroupVersionKind().GroupKind()
		obj.SetNamespace(namespace)
		objects = append(objects, object{obj, kind, p.template.kind(kind).stage})
	}
	return objects
}

// secretValues is for Result.SecretValues, and is nil if no value comes from a Secret.
func (r *Release) secretValues() *unstructured.Unstructured {
	values := r.data.secrets
	if r.chart != nil {
		values = slices.Concat(values, r.chart.secrets)
	}
	if len(values) == 0 {
		return nil
	}
	data := make(map[string]any, len(values))
	for i, value := range values {
		data[strconv.Itoa(i)] = value
	}
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": secretKind.Kind, "stringData": data}}
}

// withoutSecrets masks the values of the hub's Secrets in an error, which may be nil.
func (r *Release) withoutSecrets(err error) error {
	if err == nil || r.secretValues() == nil {
		return err
	}
	return errors.New(Redact(err.Error(), []*unstructured.Unstructured{r.secretValues()}))
}

package offline

import (
	"errors"
	"fmt"
	"strconv"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/assemble"
	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
)

// draft is a release as it is put together from the files.
type draft struct {
	*pass
	release  v1alpha1.Release
	contents map[string]v1alpha1.Snapshot
	// chart is the last AddOnChart that has a source.
	chart  *object
	source *v1alpha1.ChartSource
}

func (d *draft) name(s v1alpha1.Snapshot) string {
	name := strconv.Itoa(len(d.contents))
	d.contents[name] = s
	return name
}

// add takes a config as the hub would, and returns the object that it came from.
func (d *draft) add(config addonv1alpha1.AddOnConfig) (*object, error) {
	ref, ours := revision.ConfigRef(config)
	if !ours {
		return nil, fmt.Errorf("%s is of a kind that a template addon cannot use", resolve.Describe(config))
	}
	o := d.byRef[ref]
	if o == nil {
		return nil, fmt.Errorf("%s is not among the files", resolve.Describe(config))
	}
	if kind, _ := resolve.KindOf(config.ConfigGroupResource); !kind.Assembled {
		object, err := d.read(config)
		name := d.name(v1alpha1.Snapshot{ConfigGroupResource: config.ConfigGroupResource, Content: object.Content})
		d.release.Configs = append(d.release.Configs, v1alpha1.ReleaseConfig{AddOnConfig: config, Snapshot: name})
		return o, err
	}
	result, err := assemble.Assembler{Read: d.read, Name: d.name}.Assemble(config)
	if errors.Is(err, resolve.ErrNotFound) {
		return nil, o.wrap(errors.New("it lacks the label " + resolve.OptedIn))
	} else if err != nil {
		return nil, o.wrap(err)
	}
	if d.release.Configs = append(d.release.Configs, result.Config); result.Source != nil {
		d.chart, d.source = o, result.Source
	}
	return o, nil
}

func (f *Files) read(config addonv1alpha1.AddOnConfig) (object assemble.Object, err error) {
	ref, _ := revision.ConfigRef(config)
	o := f.byRef[ref]
	if o == nil || revision.KindOf(ref.Kind).OptIn && o.GetLabels()[v1alpha1.ConfigLabel] != "true" {
		return object, resolve.ErrNotFound
	}
	return assemble.ObjectOf(o.Unstructured)
}

// snapshots gets the chart, if there is one.
func (d *draft) snapshots() ([]v1alpha1.Snapshot, error) {
	if d.source != nil {
		credentials, err := d.credentials()
		if err != nil {
			return nil, err
		}
		archive, err := d.Chart(*d.source, credentials)
		if err != nil {
			return nil, err
		}
		d.release.Configs[len(d.release.Configs)-1].Chart.Archive = d.name(archive)
	}
	var snapshots []v1alpha1.Snapshot
	for _, name := range d.release.Snapshots() {
		snapshots = append(snapshots, d.contents[name])
	}
	return snapshots, nil
}

func (d *draft) credentials() (map[string][]byte, error) {
	if d.source.SecretName == "" {
		return nil, nil
	}
	ref := revision.Ref{Kind: revision.SecretKind, Namespace: d.chart.GetNamespace(), Name: d.source.SecretName}
	secret := d.byRef[ref]
	if secret == nil {
		return nil, fmt.Errorf("%s, which has the chart's credentials, is not among the files", ref)
	}
	content, _, err := resolve.Content(secret.Unstructured)
	if err != nil {
		return nil, err
	}
	return assemble.Data(revision.ConfigOf(ref), content)
}

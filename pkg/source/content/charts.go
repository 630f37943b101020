package content

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
	"github.com/wheelwright-ocm/wheelwright/pkg/manifest"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
)

// Chart returns the archive of a directory that one of the objects names as its chart.
func (c *Content) Chart(path string) ([]byte, error) {
	if archive, found := c.Charts[path]; found {
		return archive, nil
	}
	return nil, fmt.Errorf("no AddOnChart of the commit names %q", path)
}

// packChart packs what an AddOnChart names now, so that the commit's files need not be kept until it is published.
func (r *reader) packChart(d manifest.Document) error {
	path, _, _ := unstructured.NestedString(d.Object.Object, "spec", "source", "path")
	if d.Object.GetKind() != revision.ChartKind || path == "" || r.Charts[path] != nil {
		return nil
	}
	if len(r.Charts) == MaxCharts {
		return fmt.Errorf("%s: takes the commit over the limit of %d charts", d.Source, MaxCharts)
	}
	dir, err := inside(path)
	if err == nil {
		r.Charts[path], err = helm.Pack(r.fsys, dir)
	}
	if err != nil {
		return fmt.Errorf("%s: %s: spec.source.path: %w", d.Source, revision.RefOf(d.Object), err)
	}
	r.packed.Insert(dir + "/")
	return r.spend(&r.expanded, len(r.Charts[path]), d.Source)
}

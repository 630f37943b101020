package helm_test

import (
	"bytes"
	"testing"
	"testing/fstest"
	"time"

	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
)

func checkout(repository string, changed time.Time) fstest.MapFS {
	dir := fstest.MapFS{}
	for name, text := range (files{
		"apps/web/Chart.yaml":     "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, repository: '" + repository + "'}]}",
		"lib/db/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
		"lib/db/templates/a.yaml": withData("from: db")["templates/a.yaml"],
	}) {
		dir[name] = &fstest.MapFile{Data: []byte(text), ModTime: changed}
	}
	return dir
}

func TestPackTakesLocalDependenciesAndGivesTheSameBytes(t *testing.T) {
	archive, err := helm.Pack(checkout("file://../../lib/db", time.Unix(1, 0)), "apps/web")
	must(t, err)
	later, err := helm.Pack(checkout("file://../../lib/db", time.Unix(2, 0)), "apps/web/")
	must(t, err)
	same(t, "whether the bytes are equal", true, bytes.Equal(archive, later))
	chart, err := helm.Load(archive)
	must(t, err)
	output, err := chart.Preview(t.Context(), request("{}"))
	must(t, err)
	same(t, "the data", files{"from": "db"}, dataOf(output))

	for repository, want := range (files{"file://../../../db": "outside the repository", "file:///db": "outside the repository", "file://.": "a circle", "file://../x": "apps/x is not a chart"}) {
		_, err := helm.Pack(checkout(repository, time.Time{}), "apps/web")
		refused(t, err, want)
	}
}

package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/manifest"
)

// fileFlags are kubectl's flags for input.
type fileFlags struct {
	paths     []string
	recursive bool
}

func (f *fileFlags) addTo(command *cobra.Command) {
	command.Flags().StringSliceVarP(&f.paths, "filename", "f", nil, "A `FILE`, a directory, or - for standard input; may be repeated")
	command.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "Read the subdirectories of a directory too")
}

func (e *env) read(f fileFlags) ([]manifest.Document, error) {
	if len(f.paths) == 0 {
		return nil, errors.New("give -f with a file, a directory, or - for standard input")
	}
	documents, err := manifest.ReadPaths(f.paths, f.recursive, e.In)
	if err == nil && len(documents) == 0 {
		return nil, fmt.Errorf("there is no object in -f %s", strings.Join(f.paths, ", "))
	}
	return documents, err
}

// readInNamespace refuses, as kubectl does, an object that names another namespace than -n.
func (e *env) readInNamespace(f fileFlags) ([]manifest.Document, error) {
	documents, err := e.read(f)
	for _, d := range documents {
		if named, given := d.Object.GetNamespace(), *e.hub.Namespace; given != "" && named != "" && named != given {
			return nil, fmt.Errorf("%s: %s %s is in the namespace %s, but -n says %s: leave -n out", d.Source, d.Object.GetKind(), d.Object.GetName(), named, given)
		}
	}
	return documents, err
}

func sourced(source string, object *unstructured.Unstructured) (adminv1alpha1.SourcedObject, error) {
	result := adminv1alpha1.SourcedObject{Source: source}
	var err error
	result.Object.Raw, err = object.MarshalJSON()
	return result, err
}

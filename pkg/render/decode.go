package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	kjson "sigs.k8s.io/json"
)

// decodeSpec reads a snapshot's spec. It refuses a field that this version does not know, as it could not honour it.
func decodeSpec(content json.RawMessage, spec any) error {
	var config struct {
		Spec json.RawMessage `json:"spec"`
	}
	if err := decode(content, &config); err != nil || config.Spec == nil {
		return err
	}
	unknown, err := kjson.UnmarshalStrict(config.Spec, spec, kjson.DisallowUnknownFields)
	if len(unknown) > 0 {
		return fmt.Errorf("spec: %w", unknown[0])
	}
	return withoutValues(err)
}

// decode reads JSON as the API server does.
func decode(data []byte, into any) error {
	return withoutValues(kjson.UnmarshalCaseSensitivePreserveInts(data, into))
}

// withoutValues rewords a decoder's error, which may quote what it read.
func withoutValues(err error) error {
	if err == nil || errors.Is(err, resource.ErrFormatWrong) || errors.Is(err, resource.ErrSuffix) {
		return err
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return errors.New("the content is malformed")
	}
	wanted := "a whole number in range"
	switch mismatch.Type.Kind() {
	case reflect.String:
		wanted = "a string"
	case reflect.Bool:
		wanted = "true or false"
	case reflect.Slice:
		wanted = "a list"
	case reflect.Map, reflect.Struct:
		wanted = "an object"
	}
	got, _, _ := strings.Cut(mismatch.Value, " ")
	if mismatch.Field == "" {
		return fmt.Errorf("must be %s, got %s", wanted, got)
	}
	return fmt.Errorf("%s must be %s, got %s", mismatch.Field, wanted, got)
}

// Package apierr sorts the API server's errors.
package apierr

import apierrors "k8s.io/apimachinery/pkg/api/errors"

// IgnoreNotFound is nil for an object that does not exist, and passes any other error on.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

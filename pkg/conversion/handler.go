package conversion

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
)

// maxReviewBytes is above the 10,000 objects that an API server converts at once when it fills its cache.
const maxReviewBytes = 256 << 20

// review is a ConversionReview whose objects are decoded in the same pass.
type review struct {
	metav1.TypeMeta `json:",inline"`
	Request         *request  `json:"request,omitempty"`
	Response        *response `json:"response,omitempty"`
}

type request struct {
	UID               types.UID `json:"uid"`
	DesiredAPIVersion string    `json:"desiredAPIVersion"`
	Objects           []Object  `json:"objects"`
}

type response struct {
	UID              types.UID     `json:"uid"`
	ConvertedObjects []Object      `json:"convertedObjects"`
	Result           metav1.Status `json:"result"`
}

// ServeReview answers an API server's ConversionReview. It holds no state and reveals nothing that the caller did not send.
func ServeReview(w http.ResponseWriter, r *http.Request) {
	var asked review
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReviewBytes)).Decode(&asked)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("a ConversionReview may be at most %d MiB", maxReviewBytes>>20), http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil || asked.Request == nil {
		http.Error(w, "the body is not a ConversionReview with a request", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(review{TypeMeta: asked.TypeMeta, Response: answer(asked.Request)}); err != nil {
		klog.FromContext(r.Context()).V(2).Info("The caller left before its conversion was sent", "err", err)
	}
}

func answer(asked *request) *response {
	for i, object := range asked.Objects {
		converted, err := Convert(object, asked.DesiredAPIVersion)
		if err != nil {
			message := fmt.Sprintf("%s: %v", klog.KRef(object.Metadata.Namespace, object.Metadata.Name), err)
			return &response{UID: asked.UID, Result: metav1.Status{Status: metav1.StatusFailure, Message: message}}
		}
		asked.Objects[i] = converted
	}
	return &response{UID: asked.UID, ConvertedObjects: asked.Objects, Result: metav1.Status{Status: metav1.StatusSuccess}}
}

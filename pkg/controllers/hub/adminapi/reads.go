package adminapi

import (
	"net/http"
	"net/url"
	"strconv"

	metainternalversionscheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/wheelwright-ocm/wheelwright/pkg/admin"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
)

const addonField = "addon"

func (s server) history(r *http.Request, _ string) (any, error) {
	query, err := historyQuery(r.URL.Query())
	if err != nil {
		return nil, err
	}
	page, err := s.service.History(r.Context(), query)
	if err != nil {
		return nil, err
	}
	page.TypeMeta = typeOf(revisionKind + "List")
	for i := range page.Items {
		page.Items[i].TypeMeta = typeOf(revisionKind)
	}
	if wantsTable(r) {
		return revisionTable(page), nil
	}
	return page, nil
}

// historyQuery lowers a limit that is too high, as a list may: kubectl asks for 500.
func historyQuery(values url.Values) (admin.HistoryQuery, error) {
	var options metav1.ListOptions
	if err := metainternalversionscheme.ParameterCodec.DecodeParameters(values, metav1.SchemeGroupVersion, &options); err != nil || options.Limit < 0 {
		return admin.HistoryQuery{}, v1alpha1.CodeInvalid.Errorf("the query is not that of a list: limit, for one, must be a number from 0 to %d", v1alpha1.MaxPageSize)
	}
	query := admin.HistoryQuery{Limit: min(options.Limit, v1alpha1.MaxPageSize), Continue: options.Continue}
	selector, err := fields.ParseSelector(options.FieldSelector)
	if err == nil {
		query.AddOn, _ = selector.RequiresExactMatch(addonField)
	}
	if err != nil || options.LabelSelector != "" || !selector.Empty() && (query.AddOn == "" || len(selector.Requirements()) > 1) {
		return admin.HistoryQuery{}, v1alpha1.CodeInvalid.Errorf("revisions can be selected only by the field selector %s=NAME", addonField)
	}
	return query, nil
}

func (s server) revision(r *http.Request, name string) (any, error) {
	number, err := strconv.ParseInt(name, 10, 64)
	if err != nil || number < 1 {
		return nil, v1alpha1.CodeNotFound.Errorf("there is no revision %q: a revision's name is its number", name)
	}
	revision, err := s.service.Revision(r.Context(), number)
	if err != nil {
		return nil, err
	}
	revision.TypeMeta = typeOf(revisionKind)
	if wantsTable(r) {
		return revisionTable(&v1alpha1.RevisionList{Items: []v1alpha1.Revision{*revision}}), nil
	}
	return revision, nil
}

func (s server) convergence(r *http.Request, addon string) (any, error) {
	convergence, err := s.service.Convergence(r.Context(), addon)
	if err != nil {
		return nil, err
	}
	convergence.TypeMeta = typeOf(convergenceKind)
	if wantsTable(r) {
		return convergenceTable(convergence), nil
	}
	return convergence, nil
}

package addonregistration

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/wheelwright-ocm/wheelwright/deploy"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/apierr"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
)

// roleKeptFor spares reading a role once for each cluster.
const roleKeptFor = 10 * time.Second

var errWithheld = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("the hub has this right only for addons' configs"))

// withholder keeps from templates the hub's right to every Secret and ConfigMap, which it has for addons' configs. The
// API server would let it hand that right on, and sign with any CA.
type withholder struct {
	api      *hubapi.API
	withheld []rbacv1.PolicyRule
	roles    *cache.Expiring
}

func newWithholder(api *hubapi.API) withholder {
	return withholder{api: api, withheld: slices.DeleteFunc(deploy.HubRules(), func(rule rbacv1.PolicyRule) bool { return !isAboutConfigs(rule) }), roles: cache.NewExpiring()}
}

func isAboutConfigs(rule rbacv1.PolicyRule) bool {
	return slices.Contains(rule.Resources, "secrets") || slices.Contains(rule.Resources, "configmaps")
}

// require refuses unless the hub's other rights in a namespace cover one of the lists of rules.
func (w withholder) require(ctx context.Context, namespace string, anyOf ...[]rbacv1.PolicyRule) error {
	review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}
	review, err := w.api.Kube.AuthorizationV1().SelfSubjectRulesReviews().Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	var held []rbacv1.PolicyRule
	for _, r := range review.Status.ResourceRules {
		held = append(held, rbacv1.PolicyRule{Verbs: r.Verbs, APIGroups: r.APIGroups, Resources: r.Resources, ResourceNames: r.ResourceNames})
	}
	for _, rule := range w.withheld {
		// Once only: an admin may have granted the same again on purpose.
		if i := slices.IndexFunc(held, func(r rbacv1.PolicyRule) bool { return reflect.DeepEqual(r, rule) }); i >= 0 {
			held = slices.Delete(held, i, i+1)
		}
	}
	for _, rules := range anyOf {
		if covered, _ := validation.Covers(held, rules); covered {
			return nil
		}
	}
	return errWithheld
}

func (w withholder) mayRead(ctx context.Context, namespace, secret string) error {
	return w.require(ctx, namespace, []rbacv1.PolicyRule{{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{secret}}})
}

// mayBind leaves all but the rights to Secrets and ConfigMaps to the API server.
func (w withholder) mayBind(ctx context.Context, binding *rbacv1.RoleBinding) error {
	resource, namespace := "clusterroles", ""
	if binding.RoleRef.Kind == "Role" {
		resource, namespace = "roles", binding.Namespace
	}
	rules, err := w.configRules(ctx, namespace, binding.RoleRef.Name)
	if err != nil || len(rules) == 0 {
		return err
	}
	bind := rbacv1.PolicyRule{Verbs: []string{"bind"}, APIGroups: []string{rbacv1.GroupName}, Resources: []string{resource}, ResourceNames: []string{binding.RoleRef.Name}}
	return w.require(ctx, binding.Namespace, rules, []rbacv1.PolicyRule{bind})
}

// configRules are those about Secrets and ConfigMaps of a Role or, with no namespace, of a ClusterRole.
func (w withholder) configRules(ctx context.Context, namespace, name string) ([]rbacv1.PolicyRule, error) {
	key := namespace + "/" + name
	if rules, known := w.roles.Get(key); known {
		return rules.([]rbacv1.PolicyRule), nil
	}
	var rules []rbacv1.PolicyRule
	if rbac := w.api.Kube.RbacV1(); namespace == "" {
		role, err := rbac.ClusterRoles().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, apierr.IgnoreNotFound(err)
		}
		rules = role.Rules
	} else {
		// The hub may list Roles, and not get them.
		roles, err := rbac.Roles(namespace).List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()})
		if err != nil || len(roles.Items) == 0 {
			return nil, err
		}
		rules = roles.Items[0].Rules
	}
	rules = slices.DeleteFunc(rules, func(rule rbacv1.PolicyRule) bool { return !isAboutConfigs(rule) })
	w.roles.Set(key, rules, roleKeptFor)
	return rules, nil
}

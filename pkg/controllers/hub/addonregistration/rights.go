package addonregistration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/apierr"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/conditions"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/recent"
	"github.com/wheelwright-ocm/wheelwright/pkg/registration"
)

const grantToHub = "grant the hub's ServiceAccount, " + v1alpha1.SystemNamespace + "/wheelwright-hub,"

type writer[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

// kind is the objects of one kind that the hub keeps for addons.
type kind[T recent.Object] struct {
	cache  *recent.Cache[T]
	client func(namespace string) writer[T]
	same   func(a, b T) bool
	// reserved says that no one else uses their names, so that one that has lost its labels is taken back.
	reserved bool
	// check, if set, may refuse a write as the API server would.
	check func(context.Context, T) error
	// explain, if set, puts the API server's refusal in terms of what to do about it.
	explain func(T, error) error
}

// converge leaves an addon with these objects and no others.
func (k kind[T]) converge(ctx context.Context, id registration.AddOn, want ...T) error {
	var failed error
	for _, have := range k.cache.ByIndex(byInstall, keyOf(id)) {
		if !slices.ContainsFunc(want, func(w T) bool { return cache.MetaObjectToName(w) == cache.MetaObjectToName(have) }) {
			failed = cmp.Or(failed, apierr.IgnoreNotFound(k.client(have.GetNamespace()).Delete(ctx, have.GetName(), metav1.DeleteOptions{})))
		}
	}
	var refusals []error
	for _, object := range want {
		switch err := k.ensure(ctx, object); {
		case !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) && !apierrors.IsInvalid(err) && !apierrors.IsAlreadyExists(err):
			failed = cmp.Or(failed, err)
		case k.explain != nil:
			refusals = append(refusals, refusal{k.explain(object, err)})
		default:
			refusals = append(refusals, refusal{err})
		}
	}
	return cmp.Or(failed, errors.Join(refusals...))
}

func (k kind[T]) ensure(ctx context.Context, want T) error {
	var none T
	client := k.client(want.GetNamespace())
	have := k.cached(want)
	if have != none && k.same(have, want) {
		return nil
	}
	if k.check != nil {
		if err := k.check(ctx, want); err != nil {
			return err
		}
	}
	if have == none {
		if err := k.cache.Record(client.Create(ctx, want, metav1.CreateOptions{})); !k.reserved || !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	return k.cache.Record(client.Update(ctx, want, metav1.UpdateOptions{}))
}

func (k kind[T]) cached(like T) T { return k.cache.Get(cache.MetaObjectToName(like).String()) }

// grant leaves an addon with the rights that an admitted template's registrations earn it, and no others.
func (r *reconciler) grant(ctx context.Context, id registration.AddOn, specs []addonv1alpha1.RegistrationSpec, token bool) error {
	var agent registration.AgentRights
	if registration.HasKubeClient(registration.Registrations(id.Certificates(specs))) {
		agent = id.AgentRights(token)
	}
	return cmp.Or(
		r.bindings.converge(ctx, id, append(id.Bindings(specs, token), agent.Bindings...)...),
		r.clusterRoles.converge(ctx, id, agent.ClusterRoles...),
		r.clusterBindings.converge(ctx, id, agent.ClusterRoleBindings...))
}

func explainBinding(binding *rbacv1.RoleBinding, err error) error {
	what := fmt.Sprintf("%s %s in namespace %s", binding.RoleRef.Kind, binding.RoleRef.Name, binding.Namespace)
	if apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return fmt.Errorf("the hub may not bind %s: %s the verb bind on that role", what, grantToHub)
	}
	return fmt.Errorf("binding %s: %w", what, err)
}

func (r *reconciler) keepTokenIdentity(ctx context.Context, id registration.AddOn, wanted bool, next *addonv1alpha1.ManagedClusterAddOnStatus) error {
	const ready = registration.ConditionTokenReady
	if !wanted {
		meta.RemoveStatusCondition(&next.Conditions, ready)
		return r.removeTokenIdentity(ctx, id)
	}
	account, role, binding := id.TokenIdentity()
	// The cluster gets no tokens of a ServiceAccount that has this name and is someone else's.
	err := r.accounts.converge(ctx, id, account)
	if isRefusal(err) {
		err = cmp.Or(r.removeTokenIdentity(ctx, id), err)
	}
	if err == nil {
		err = r.tokenRoles.converge(ctx, id, role)
	}
	if err == nil {
		err = r.tokenBindings.converge(ctx, id, binding)
	}
	if err != nil {
		conditions.Set(&next.Conditions, time.Now(), ready, metav1.ConditionFalse, "TokenInfrastructureApplyFailed", err.Error())
	} else if account = r.accounts.cached(account); account != nil {
		conditions.Set(&next.Conditions, time.Now(), ready, metav1.ConditionTrue, ready, registration.TokenReadyMessage(account))
	}
	return err
}

func (r *reconciler) removeTokenIdentity(ctx context.Context, id registration.AddOn) error {
	return errors.Join(r.tokenBindings.converge(ctx, id), r.tokenRoles.converge(ctx, id), r.accounts.converge(ctx, id))
}

package render

import (
	"cmp"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"
)

// ConfigFor returns what the options say about one object, or the zero option. As in OCM, a namespace or name may hold
// * for any text, each field comes from the first matching option that sets it, and the scrape type from the last.
func ConfigFor(options []workv1.ManifestConfigOption, id workv1.ResourceIdentifier) workv1.ManifestConfigOption {
	var found workv1.ManifestConfigOption
	for _, option := range options {
		rule := option.ResourceIdentifier
		if rule.Group != id.Group || rule.Resource != id.Resource || !matches(rule.Namespace, id.Namespace) || !matches(rule.Name, id.Name) {
			continue
		}
		found.ResourceIdentifier, found.FeedbackScrapeType = id, option.FeedbackScrapeType
		found.UpdateStrategy = cmp.Or(found.UpdateStrategy, option.UpdateStrategy)
		if len(found.FeedbackRules) == 0 {
			found.FeedbackRules = option.FeedbackRules
		}
		if len(found.ConditionRules) == 0 {
			found.ConditionRules = option.ConditionRules
		}
	}
	return found
}

// onlyStars escapes every other character that path.Match treats as special.
var onlyStars = strings.NewReplacer(`\`, `\\`, `?`, `\?`, `[`, `\[`)

func matches(pattern, name string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == name
	}
	matched, _ := path.Match(onlyStars.Replace(pattern), name) // no pattern is malformed once it is escaped
	return matched
}

func orphaningRules(option *workv1.DeleteOption) []workv1.OrphaningRule {
	if option == nil || option.SelectivelyOrphan == nil {
		return nil
	}
	return option.SelectivelyOrphan.OrphaningRules
}

// identifiers lists every place where an agentSpec names an object.
func identifiers(spec *workv1.ManifestWorkSpec) []workv1.ResourceIdentifier {
	var ids []workv1.ResourceIdentifier
	for _, option := range spec.ManifestConfigs {
		ids = append(ids, option.ResourceIdentifier)
	}
	for _, rule := range orphaningRules(spec.DeleteOption) {
		ids = append(ids, workv1.ResourceIdentifier(rule))
	}
	return ids
}

// followRules puts the template's manifestConfigs and deleteOption in the result, naming objects as they are rendered.
func (p *pass) followRules(result *Result) error {
	spec := &p.template.spec.AgentSpec
	for _, option := range spec.ManifestConfigs {
		ids, err := p.follow(option.ResourceIdentifier)
		if err != nil {
			return under("agentSpec.manifestConfigs", err)
		}
		for _, id := range ids {
			option.ResourceIdentifier = id
			result.ManifestConfigs = append(result.ManifestConfigs, option)
		}
	}

	var orphans []workv1.OrphaningRule
	for _, rule := range orphaningRules(spec.DeleteOption) {
		ids, err := p.follow(workv1.ResourceIdentifier(rule))
		if err != nil {
			return under("agentSpec.deleteOption", err)
		}
		for _, id := range ids {
			orphans = append(orphans, workv1.OrphaningRule(id))
		}
	}
	if result.DeleteOption = spec.DeleteOption.DeepCopy(); orphans != nil {
		result.DeleteOption.SelectivelyOrphan.OrphaningRules = orphans
	}
	return nil
}

// follow gives an identifier the treatment that its object got. Where only the cluster knows whether that object takes
// the default namespace, it returns both possibilities: just one can match.
func (p *pass) follow(id workv1.ResourceIdentifier) ([]workv1.ResourceIdentifier, error) {
	var nameErr, namespaceErr error
	id.Name, nameErr = parseText(id.Name).fill(&p.bindings)
	id.Namespace, namespaceErr = parseText(id.Namespace).fill(&p.bindings)
	if err := cmp.Or(nameErr, namespaceErr); err != nil {
		return nil, err
	}
	resource := schema.GroupResource{Group: id.Group, Resource: id.Resource}
	if resource == (schema.GroupResource{Resource: "namespaces"}) && id.Name != "*" {
		id.Name = cmp.Or(p.namespaces.forced, id.Name)
	}
	s := p.template.scopeOf(resource)
	if id.Namespace != "*" {
		id.Namespace = p.namespaces.of(s, id.Namespace)
	}
	ids := []workv1.ResourceIdentifier{id}
	if s == unknownScope && id.Namespace == "" {
		id.Namespace = p.namespaces.fallback
		ids = append(ids, id)
	}
	return ids, nil
}

package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

// config is an AddOnDeploymentConfig, ready to be copied into objects.
type config struct {
	spec addonv1alpha1.AddOnDeploymentConfigSpec
	// variables may hold placeholders for a cluster's labels and claims, and for nothing else.
	variables map[string]text
	// placement holds the pod spec fields to replace. A nil value removes the field.
	placement map[string]any
	resources []resourceRule
	proxyEnv  []corev1.EnvVar
}

// resourceRule gives resources to the containers whose ID it matches.
type resourceRule struct {
	containerID *regexp.Regexp
	resources   map[string]any
}

func parseConfig(content json.RawMessage) (*config, error) {
	c := &config{variables: map[string]text{}}
	if err := decodeSpec(content, &c.spec); err != nil {
		return nil, err
	}
	for _, v := range c.spec.CustomizedVariables {
		value := parseText(v.Value)
		value.placeholders = slices.DeleteFunc(value.placeholders, func(p placeholder) bool { return p.source == variable })
		c.variables[v.Name] = value
	}
	for i, requirement := range c.spec.ResourceRequirements {
		rule, err := parseResourceRule(requirement)
		if err != nil {
			return nil, fmt.Errorf("resourceRequirements[%d]: %w", i, err)
		}
		c.resources = append(c.resources, rule)
	}

	proxy := c.spec.ProxyConfig
	if !utf8.Valid(proxy.CABundle) {
		return nil, errors.New("proxyConfig.caBundle is not PEM text")
	}
	for _, env := range []corev1.EnvVar{
		{Name: "HTTP_PROXY", Value: proxy.HTTPProxy}, {Name: "HTTPS_PROXY", Value: proxy.HTTPSProxy}, {Name: "NO_PROXY", Value: proxy.NoProxy},
	} {
		if env.Value != "" {
			c.proxyEnv = append(c.proxyEnv, env, corev1.EnvVar{Name: strings.ToLower(env.Name), Value: env.Value})
		}
	}

	var err error
	c.placement, err = parsePlacement(c.spec.NodePlacement)
	return c, err
}

// parsePlacement follows OCM, where a selector replaces the tolerations too. Tolerations alone leave the selector be.
func parsePlacement(placement *addonv1alpha1.NodePlacement) (map[string]any, error) {
	if placement == nil || placement.NodeSelector == nil && placement.Tolerations == nil {
		return nil, nil
	}
	given, err := runtime.DefaultUnstructuredConverter.ToUnstructured(placement)
	if err != nil {
		return nil, err
	}
	fields := map[string]any{"tolerations": given["tolerations"]}
	if placement.NodeSelector != nil {
		fields["nodeSelector"] = given["nodeSelector"]
	}
	return fields, nil
}

// wildcard finds a star that is not part of a regular expression. OCM documents stars and reads the rest of an ID as a
// regular expression, so IDs of both sorts are in use.
var wildcard = regexp.MustCompile(`(^|[a-z0-9-])\*`)

func parseResourceRule(requirement addonv1alpha1.ContainerResourceRequirements) (resourceRule, error) {
	invalid := fmt.Errorf("the containerID %q is not of the form deployments:NAME:CONTAINER, with * for any part", requirement.ContainerID)
	parts := strings.Split(requirement.ContainerID, ":")
	if len(parts) != 3 || slices.Contains(parts, "") || parts[0] != "*" && !isWorkloadResource(parts[0]) {
		return resourceRule{}, invalid
	}
	for i, part := range parts {
		parts[i] = "(" + wildcard.ReplaceAllString(part, "$1.*") + ")"
	}
	containerID, err := regexp.Compile("^" + strings.Join(parts, ":") + "$")
	if err != nil {
		return resourceRule{}, invalid
	}
	resources, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&requirement.Resources)
	return resourceRule{containerID, resources}, err
}

// mirror applies OCM's rule: the last entry that changes the image wins, and each sees the image as it was written.
func mirror(image string, registries []addonv1alpha1.ImageMirror) string {
	for _, registry := range slices.Backward(registries) {
		source, target := strings.TrimSuffix(registry.Source, "/"), strings.TrimSuffix(registry.Mirror, "/")
		rest, matches := strings.CutPrefix(image, source)
		if source == "" {
			rest = "/" + image[strings.LastIndex(image, "/")+1:]
		}
		if matches && target != "" && target+rest != image {
			return target + rest
		}
	}
	return image
}

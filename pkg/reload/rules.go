package reload

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// Stakater Reloader's annotations. Those for one kind of source have its name in front.
const (
	autoAnnotation     = "reloader.stakater.com/auto"
	namedAnnotation    = "reloader.stakater.com/reload"
	searchAnnotation   = "reloader.stakater.com/search"
	matchAnnotation    = "reloader.stakater.com/match"
	ignoreAnnotation   = "reloader.stakater.com/ignore"
	strategyAnnotation = "reloader.stakater.com/rollout-strategy"
	pauseAnnotation    = "deployment.reloader.stakater.com/pause-period"
)

const (
	// jobAnnotation is the opt-in of a Job or a CronJob: "true", or evenIfSuspended.
	jobAnnotation   = v1alpha1.GroupName + "/reload-job"
	evenIfSuspended = "even-if-suspended"

	// maxListBytes bounds what one list of patterns can cost to compile and to match.
	maxListBytes = 8 << 10
)

// rules are what a workload's annotations say of one kind of source.
type rules struct {
	excluded, named []string
	patterns        []*regexp.Regexp
	search          bool
	auto, typedAuto bool
	// optOut says that an auto annotation is set, which takes the workload out of reload-all.
	optOut bool
}

// parseRules consults the pod template's annotations only if the workload's own have no trigger for this kind.
func parseRules(kind string, own, template map[string]string) (r rules, problems []string) {
	prefix := strings.ToLower(kind)
	named, typedAuto := prefix+"."+namedAnnotation, prefix+"."+autoAnnotation
	annotations := own
	if !slices.ContainsFunc([]string{named, searchAnnotation, autoAnnotation, typedAuto}, func(key string) bool { _, set := own[key]; return set }) {
		annotations = template
	}
	boolean := func(key string) bool {
		text := strings.TrimSpace(annotations[key])
		value, err := strconv.ParseBool(text)
		if err != nil && text != "" {
			problems = append(problems, fmt.Sprintf("%s: %.64q is not a boolean, and counts as false", key, text))
		}
		r.optOut = r.optOut || text != ""
		return value
	}
	auto, typed := boolean(autoAnnotation), boolean(typedAuto)
	r.auto, r.typedAuto, r.search = auto, typed, annotations[searchAnnotation] == "true"
	r.excluded, r.named = splitList(own[prefix+"s.exclude."+namedAnnotation]), splitList(annotations[named])
	if len(annotations[named]) > maxListBytes {
		return r, append(problems, fmt.Sprintf("%s is over the limit of %d bytes for patterns, and is matched literally", named, maxListBytes))
	}
	for _, entry := range r.named {
		if regexp.QuoteMeta(entry) == entry {
			continue
		}
		// The entry is compiled alone first, or "a)|(b" would get out of the group.
		pattern, err := regexp.Compile(entry)
		if err == nil {
			pattern, err = regexp.Compile("^(?:" + entry + ")$")
		}
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s: %.64q is not a regular expression, and is matched literally", named, entry))
			continue
		}
		r.patterns = append(r.patterns, pattern)
	}
	return r, problems
}

var listEntry = regexp.MustCompile(`(?:\{\d+,\d*\}|[^,])+`)

// splitList cuts at commas, but for that of a repetition such as {1,3}.
func splitList(list string) (entries []string) {
	for _, entry := range listEntry.FindAllString(list, -1) {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (r rules) names(name string) bool {
	return slices.Contains(r.named, name) || slices.ContainsFunc(r.patterns, func(p *regexp.Regexp) bool { return p.MatchString(name) })
}

// byReference says that a source can count just because the pods use it.
func (r rules) byReference() bool { return r.search || r.auto || r.typedAuto }

func parsePause(annotations map[string]string) (time.Duration, []string) {
	text := strings.TrimSpace(annotations[pauseAnnotation])
	if text == "" {
		return 0, nil
	}
	pause, err := time.ParseDuration(text)
	if err != nil || pause < 0 {
		return 0, []string{fmt.Sprintf("%s: %.64q is not a duration such as 5m, so restarts do not wait", pauseAnnotation, text)}
	}
	return pause, nil
}

// unsupported reports the annotations that ask for what is not watched.
func unsupported(own, template map[string]string) (problems []string) {
	for _, suffix := range []string{autoAnnotation, namedAnnotation} {
		if key := "secretproviderclass." + suffix; own[key] != "" || template[key] != "" {
			problems = append(problems, key+" has no effect: have the SecretProviderClass sync a Secret, and name that")
		}
	}
	return problems
}

package registration

import (
	"cmp"
	"crypto/x509/pkix"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

const (
	// KubeClientSigner signs the certificates with which an addon reaches the hub's API server.
	KubeClientSigner = certificatesv1.KubeAPIServerClientSignerName

	// DriverCSR and DriverToken are the ways in which a cluster gets an addon's credentials for the hub's API server.
	DriverCSR   = "csr"
	DriverToken = "token"

	// ConditionTokenReady tells a cluster that it can ask for an addon's token.
	ConditionTokenReady = "TokenInfrastructureReady"
)

// AddOn is one addon on one cluster.
type AddOn struct{ Cluster, Name string }

// Group holds this addon on this cluster, and no one else.
func (a AddOn) Group() string { return identityPrefix + "cluster:" + a.Cluster + ":addon:" + a.Name }

// DNSName is the alternative name that a klusterlet puts in each of an addon's requests.
func (a AddOn) DNSName() string { return a.Name + ".addon.open-cluster-management.io" }

// ServiceAccount names the addon's token identity, in its cluster's namespace on the hub.
func (a AddOn) ServiceAccount() string { return a.Name + "-agent" }

// TokenUser is who the ServiceAccount is to the hub's API server.
func (a AddOn) TokenUser() string { return serviceaccount.MakeUsername(a.Cluster, a.ServiceAccount()) }

// SecretName names the Secret from which an addon's pods take what a signer issued.
func SecretName(addon, signer string) string {
	if signer == KubeClientSigner {
		return addon + "-hub-kubeconfig"
	}
	return addon + "-" + strings.ReplaceAll(signer, "/", "-") + "-client-cert"
}

// Certificate is one that an addon is due.
type Certificate struct {
	addonv1alpha1.RegistrationConfig
	// CA is what the hub signs with. It is nil for KubeClientSigner, which Kubernetes runs.
	CA *addonv1alpha1.SigningCARef
}

// Certificates returns what a template's registrations entitle the addon to: one certificate for each signer.
func (a AddOn) Certificates(specs []addonv1alpha1.RegistrationSpec) []Certificate {
	var due []Certificate
	for _, spec := range specs {
		var c Certificate
		c.SignerName = KubeClientSigner
		c.Subject.User = a.Group() + ":agent:" + a.Name + "-agent"
		c.Subject.Groups = []string{a.Group(), identityPrefix + "addon:" + a.Name}
		if spec.Type == addonv1alpha1.RegistrationTypeCustomSigner {
			c.SignerName, c.CA = spec.CustomSigner.SignerName, &spec.CustomSigner.SigningCA
			c.Subject = *cmp.Or(spec.CustomSigner.Subject, &c.Subject)
		}
		if !slices.ContainsFunc(due, func(d Certificate) bool { return d.SignerName == c.SignerName }) {
			due = append(due, c)
		}
	}
	return due
}

// Registrations returns the certificates as status.registrations lists them.
func Registrations(due []Certificate) []addonv1alpha1.RegistrationConfig {
	var configs []addonv1alpha1.RegistrationConfig
	for _, c := range due {
		configs = append(configs, c.RegistrationConfig)
	}
	return configs
}

// WithToken returns the registrations as a cluster with the token driver rewrites them. A hub that wrote anything else
// would fight with it.
func (a AddOn) WithToken(configs []addonv1alpha1.RegistrationConfig) []addonv1alpha1.RegistrationConfig {
	configs = slices.Clone(configs)
	if i := slices.IndexFunc(configs, isKubeClient); i >= 0 {
		configs[i].Subject = addonv1alpha1.Subject{User: a.TokenUser()}
	}
	return configs
}

// HasKubeClient says whether one of the registrations is for the hub's API server.
func HasKubeClient(configs []addonv1alpha1.RegistrationConfig) bool {
	return slices.ContainsFunc(configs, isKubeClient)
}

func isKubeClient(config addonv1alpha1.RegistrationConfig) bool {
	return config.SignerName == KubeClientSigner
}

// Subject returns the subject that a cluster asks for, with a klusterlet's defaults for what the registration leaves out.
func (a AddOn) Subject(config addonv1alpha1.RegistrationConfig) pkix.Name {
	name := pkix.Name{
		CommonName:         cmp.Or(config.Subject.User, a.Group()+":agent:"+a.Name),
		Organization:       config.Subject.Groups,
		OrganizationalUnit: config.Subject.OrganizationUnits,
	}
	if isKubeClient(config) && len(name.Organization) == 0 {
		name.Organization = []string{a.Group()}
	}
	return name
}

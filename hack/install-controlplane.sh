#!/usr/bin/env bash
# Puts etcd, kube-apiserver, kube-controller-manager and kubectl in .cache/bin, unless they are there.
set -euo pipefail
source "$(dirname "$0")/install-common.sh"

conda_version=1.34.3
kubernetes=(kube-apiserver kube-controller-manager kubectl)

installed etcd "${kubernetes[@]}" && exit
begin

build() { CGO_ENABLED=0 go -C hack/controlplane build -buildvcs=false "$@"; }

if ! installed etcd; then
	# conda-forge's etcd is 3.4, which is too old for these API servers.
	echo "Building etcd into .cache/bin (once; about a minute on two cores)"
	build -ldflags '-s -w' -o "$staging/etcd" go.etcd.io/etcd/server/v3
	finish "$staging" etcd
fi

installed "${kubernetes[@]}" && exit

if has_conda; then
	echo "Installing Kubernetes $conda_version from conda-forge into .cache/bin (once; about half a minute)"
	from_conda "kubernetes-server=$conda_version" "kubernetes-client=$conda_version"
	finish "$staging/conda/bin" "${kubernetes[@]}"
	exit
fi

version=$(go -C hack/controlplane list -m -f '{{.Version}}' k8s.io/kubernetes)
echo "Building Kubernetes $version into .cache/bin (once; about five minutes on two cores)"
# Without these the programs call themselves v0.0.0, which charts and clients refuse.
IFS=. read -r major minor _ <<<"${version#v}"
ldflags='-s -w'
for package in k8s.io/component-base/version k8s.io/client-go/pkg/version; do
	ldflags+=" -X $package.gitVersion=$version -X $package.gitMajor=$major -X $package.gitMinor=$minor"
done
build -ldflags "$ldflags" -o "$staging/" "${kubernetes[@]/#/k8s.io/kubernetes/cmd/}"
finish "$staging" "${kubernetes[@]}"

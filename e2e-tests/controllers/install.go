package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
)

// install does what a provider's kustomization does, for webhooks served on loopback.
func install(ctx context.Context, config *rest.Config, scheme *runtime.Scheme, opts options) error {
	c, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	for _, p := range providers {
		folder := filepath.Join(opts.source, p.folder, "config")
		if err := installCRDs(config, filepath.Join(folder, "crd", "bases")); err != nil {
			return fmt.Errorf("installing the CRDs of %s: %w", p.name, err)
		}
		if err := installWebhooks(ctx, c, p.name, filepath.Join(folder, "webhook", "manifests.yaml"), opts); err != nil {
			return fmt.Errorf("installing the webhooks of %s: %w", p.name, err)
		}
	}
	return nil
}

func installCRDs(config *rest.Config, folder string) error {
	found := envtest.CRDInstallOptions{Paths: []string{folder}, ErrorIfPathMissing: true}
	if err := envtest.ReadCRDFiles(&found); err != nil {
		return err
	}
	for _, crd := range found.CRDs {
		// With the storage version alone, no conversion webhook is needed.
		crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return !v.Storage
		})
		// Refs resolve through the first label, which upstream adds with kustomize. clusterctl moves what has the second.
		crd.Labels = map[string]string{"cluster.x-k8s.io/v1beta2": "v1beta2", "clusterctl.cluster.x-k8s.io": ""}
	}
	_, err := envtest.InstallCRDs(config, envtest.CRDInstallOptions{CRDs: found.CRDs})
	return err
}

func installWebhooks(ctx context.Context, c client.Client, name, file string, opts options) error {
	ca, err := os.ReadFile(filepath.Join(opts.certDir, "ca.crt"))
	if err != nil {
		return err
	}
	manifests, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	configurations, err := utilyaml.ToUnstructured(manifests)
	if err != nil {
		return err
	}
	for _, configuration := range configurations {
		configuration.SetName(name)
		hooks, _ := configuration.Object["webhooks"].([]any)
		for _, entry := range hooks {
			hook, _ := entry.(map[string]any)
			path, _, _ := unstructured.NestedString(hook, "clientConfig", "service", "path")
			url := fmt.Sprintf("https://%s:%d%s", loopback, opts.webhookPort, path)
			hook["clientConfig"] = admissionv1.WebhookClientConfig{URL: &url, CABundle: ca}
		}
		if err := c.Create(ctx, &configuration); err != nil {
			return err
		}
	}
	return nil
}

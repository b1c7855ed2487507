package main

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	addonsv1beta1 "sigs.k8s.io/cluster-api/api/addons/v1beta1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/reconcilers/kubeadmconfig"
	bootstrapsetup "sigs.k8s.io/cluster-api/bootstrap/kubeadm/setup"
	bootstrapadmission "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/reconcilers/kubeadmcontrolplane"
	controlplanesetup "sigs.k8s.io/cluster-api/controlplane/kubeadm/setup"
	controlplaneadmission "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterresourceset"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinehealthcheck"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	topology "sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster"
	topologydeployment "sigs.k8s.io/cluster-api/core/reconcilers/topology/machinedeployment"
	topologyset "sigs.k8s.io/cluster-api/core/reconcilers/topology/machineset"
	coresetup "sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/util/index"
)

const (
	// A controller that has missed an event catches up at the next resync. Upstream's ten minutes outlast a scenario.
	resyncPeriod = time.Minute
	// Upstream's default.
	gracePeriod = 5 * time.Minute
)

var workers = controller.Options{MaxConcurrentReconciles: 4}

// A provider is one of upstream's programs. Each keeps its own manager, because each
// filters its caches differently.
type provider struct {
	name          string
	folder        string
	cache         func(*runtime.Scheme, string, string, time.Duration) cache.Options
	client        func() client.Options
	secretClient  func(ctrl.Manager) (client.Client, error)
	remoteCache   func() clustercache.CacheOptions
	remoteClient  func(string, float32, int) clustercache.ClientOptions
	addController func(context.Context, ctrl.Manager, client.Client, clustercache.ClusterCache) error
}

var providers = []provider{
	{
		"capi", "core",
		coresetup.ManagerCacheOptions, coresetup.ManagerClientOptions, coresetup.CreateSecretCachingClient,
		coresetup.ClusterCacheCacheOptions, coresetup.ClusterCacheClientOptions, addCore,
	},
	{
		"capi-kubeadm-control-plane", "controlplane/kubeadm",
		controlplanesetup.ManagerCacheOptions, controlplanesetup.ManagerClientOptions, controlplanesetup.CreateSecretCachingClient,
		controlplanesetup.ClusterCacheCacheOptions, controlplanesetup.ClusterCacheClientOptions, addControlPlane,
	},
	{
		"capi-kubeadm-bootstrap", "bootstrap/kubeadm",
		bootstrapsetup.ManagerCacheOptions, bootstrapsetup.ManagerClientOptions, bootstrapsetup.CreateSecretCachingClient,
		bootstrapsetup.ClusterCacheCacheOptions, bootstrapsetup.ClusterCacheClientOptions, addBootstrap,
	},
}

func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, clusterv1.AddToScheme, addonsv1.AddToScheme,
		ipamv1.AddToScheme, runtimev1.AddToScheme, controlplanev1.AddToScheme, bootstrapv1.AddToScheme,
		// Not served, but the webhooks register their conversions.
		clusterv1beta1.AddToScheme, controlplanev1beta1.AddToScheme, bootstrapv1beta1.AddToScheme, addonsv1beta1.AddToScheme,
	)
	return scheme, builder.AddToScheme(scheme)
}

func (p provider) newManager(ctx context.Context, cfg *rest.Config, scheme *runtime.Scheme, server webhook.Server, servers *cloud) (ctrl.Manager, error) {
	mgr, err := ctrl.NewManager(cfg, ctrl.Options{
		Scheme:        scheme,
		Cache:         p.cache(scheme, p.name, "", resyncPeriod),
		Client:        p.client(),
		WebhookServer: server,
		Metrics:       metrics.Options{BindAddress: "0"},
		Controller:    config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return nil, err
	}
	secrets, err := p.secretClient(mgr)
	if err != nil {
		return nil, err
	}
	remote, err := clustercache.SetupWithManager(ctx, mgr, clustercache.Options{
		SecretClient: secrets,
		Cache:        p.remoteCache(),
		Client:       p.remoteClient(p.name, 20, 30),
	}, workers)
	if err != nil {
		return nil, err
	}
	if p.folder == "core" {
		if err := addInfrastructure(mgr, remote, servers); err != nil {
			return nil, err
		}
	}
	return mgr, p.addController(ctx, mgr, secrets, remote)
}

func addCore(ctx context.Context, mgr ctrl.Manager, _ client.Client, remote clustercache.ClusterCache) error {
	c, live := mgr.GetClient(), mgr.GetAPIReader()
	return errors.Join(
		index.AddDefaultIndexes(ctx, mgr),
		(&clusterclass.Reconciler{Client: c}).SetupWithManager(ctx, mgr, workers),
		(&topology.Reconciler{Client: c, APIReader: live, ClusterCache: remote}).SetupWithManager(ctx, mgr, workers),
		(&cluster.Reconciler{
			Client: c, APIReader: live, ClusterCache: remote, RemoteConnectionGracePeriod: 50 * time.Second,
		}).SetupWithManager(ctx, mgr, workers),
		(&machine.Reconciler{
			Client: c, APIReader: live, ClusterCache: remote, RemoteConditionsGracePeriod: gracePeriod,
		}).SetupWithManager(ctx, mgr, workers),
		(&machineset.Reconciler{
			Client: c, APIReader: live, ClusterCache: remote, PreflightChecks: sets.New(clusterv1.MachineSetPreflightCheckAll),
		}).SetupWithManager(ctx, mgr, workers),
		(&machinedeployment.Reconciler{Client: c, APIReader: live}).SetupWithManager(ctx, mgr, workers),
		(&machinehealthcheck.Reconciler{Client: c, ClusterCache: remote}).SetupWithManager(ctx, mgr, workers),
		(&clusterresourceset.Reconciler{Client: c, ClusterCache: remote}).SetupWithManager(ctx, mgr, workers, mgr.GetCache()),
		(&topologydeployment.Reconciler{Client: c, APIReader: live}).SetupWithManager(ctx, mgr, workers),
		(&topologyset.Reconciler{Client: c, APIReader: live}).SetupWithManager(ctx, mgr, workers),
		(&admission.ClusterClass{Client: c}).SetupWebhookWithManager(mgr),
		(&admission.Cluster{Client: c, ClusterCacheReader: remote}).SetupWebhookWithManager(mgr),
		(&admission.ClusterResourceSet{}).SetupWebhookWithManager(mgr),
		(&admission.ClusterResourceSetBinding{}).SetupWebhookWithManager(mgr),
		(&admission.Machine{}).SetupWebhookWithManager(mgr),
		(&admission.MachineSet{}).SetupWebhookWithManager(mgr),
		(&admission.MachineDeployment{}).SetupWebhookWithManager(mgr),
		(&admission.MachineHealthCheck{}).SetupWebhookWithManager(mgr),
	)
}

func addControlPlane(ctx context.Context, mgr ctrl.Manager, secrets client.Client, remote clustercache.ClusterCache) error {
	return errors.Join(
		(&kubeadmcontrolplane.Reconciler{
			Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), SecretCachingClient: secrets, ClusterCache: remote,
			EtcdDialTimeout: 10 * time.Second, EtcdCallTimeout: 15 * time.Second, EtcdLogger: zap.NewNop(),
			RemoteConditionsGracePeriod: gracePeriod,
		}).SetupWithManager(ctx, mgr, workers),
		(&controlplaneadmission.KubeadmControlPlane{}).SetupWebhookWithManager(mgr),
		(&controlplaneadmission.ScaleValidator{Client: mgr.GetClient()}).SetupWebhookWithManager(mgr),
		(&controlplaneadmission.KubeadmControlPlaneTemplate{}).SetupWebhookWithManager(mgr),
	)
}

func addBootstrap(ctx context.Context, mgr ctrl.Manager, secrets client.Client, remote clustercache.ClusterCache) error {
	return errors.Join(
		(&kubeadmconfig.Reconciler{
			Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), SecretCachingClient: secrets, ClusterCache: remote,
			TokenTTL: kubeadmconfig.DefaultTokenTTL,
		}).SetupWithManager(ctx, mgr, workers),
		(&bootstrapadmission.KubeadmConfig{}).SetupWebhookWithManager(mgr),
		(&bootstrapadmission.KubeadmConfigTemplate{}).SetupWebhookWithManager(mgr),
	)
}

package main

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A cloud holds the drill's servers, which outlive the objects that describe them. A server is a
// folder, <site>/<name>, and a Node. One of a control plane also has static Pods, which are only
// objects, and a real etcd member.
type cloud struct {
	folder      string
	etcdProgram string
	kubeletPort int32
	// A site's etcd members join one at a time.
	siteLocks sync.Map
	servers   sync.Map
}

type server struct {
	site, folder, apiServer string
	etcd                    *etcdMember
}

type serverOrder struct {
	name, site, version, providerID, apiServer string
	workload                                   client.Client
	// The data of the etcd CA's Secret. Workers have none.
	etcdAuthority map[string][]byte
}

func (c *cloud) build(ctx context.Context, order serverOrder) error {
	if err := c.powerOn(ctx, order); err != nil {
		return err
	}
	if order.etcdAuthority != nil {
		for _, component := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
			if err := createStaticPod(ctx, order, component); err != nil {
				return err
			}
		}
	}
	return client.IgnoreAlreadyExists(order.workload.Create(ctx, c.node(order)))
}

// A network is a folder beside those of the servers.
func (c *cloud) buildNetwork(site, name string) error {
	return os.MkdirAll(filepath.Join(filepath.Dir(c.folder), "networks", site, name), 0o700)
}

func (c *cloud) powerOn(ctx context.Context, order serverOrder) (err error) {
	lock, _ := c.siteLocks.LoadOrStore(order.site, &sync.Mutex{})
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	if c.find(order.name) != nil {
		return nil
	}
	built := &server{site: order.site, apiServer: order.apiServer, folder: filepath.Join(c.folder, order.site, order.name)}
	if err := os.MkdirAll(built.folder, 0o700); err != nil {
		return err
	}
	if order.etcdAuthority != nil {
		if built.etcd, err = startEtcd(ctx, c.etcdProgram, order, built.folder, c.etcdMembers(order)); err != nil {
			return err
		}
	}
	c.servers.Store(order.name, built)
	return nil
}

func (c *cloud) destroy(name string) error {
	if doomed := c.find(name); doomed != nil && doomed.etcd != nil {
		doomed.etcd.stop()
	}
	c.servers.Delete(name)
	if folder, exists := c.folderOf(name); exists {
		return os.RemoveAll(folder)
	}
	return nil
}

// folderOf also knows the servers that another management cluster has built.
func (c *cloud) folderOf(name string) (folder string, exists bool) {
	if name == "" {
		return "", false
	}
	found, _ := filepath.Glob(filepath.Join(c.folder, "*", name))
	if len(found) == 0 {
		return "", false
	}
	return found[0], true
}

// find knows only the servers that this process runs.
func (c *cloud) find(name string) *server {
	found, _ := c.servers.Load(name)
	built, _ := found.(*server)
	return built
}

// A site may have several workload clusters, each with an API server and an etcd of its own.
func (c *cloud) etcdMembers(order serverOrder) (running []*etcdMember) {
	for _, found := range c.servers.Range {
		if s := found.(*server); s.site == order.site && s.apiServer == order.apiServer && s.etcd != nil && s.etcd.isRunning() {
			running = append(running, s.etcd)
		}
	}
	return running
}

func (c *cloud) node(order serverOrder) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: order.name},
		Spec:       corev1.NodeSpec{ProviderID: order.providerID},
		Status: corev1.NodeStatus{
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: loopback}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: c.kubeletPort}},
			NodeInfo:        corev1.NodeSystemInfo{KubeletVersion: order.version},
			Conditions:      []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}},
		},
	}
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse})
	}
	if order.etcdAuthority != nil {
		const role = "node-role.kubernetes.io/control-plane"
		node.Labels = map[string]string{role: ""}
		node.Spec.Taints = []corev1.Taint{{Key: role, Effect: corev1.TaintEffectNoSchedule}}
	}
	return node
}

func createStaticPod(ctx context.Context, order serverOrder, component string) error {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   metav1.NamespaceSystem,
			Name:        component + "-" + order.name,
			Labels:      map[string]string{"tier": "control-plane", "component": component},
			Annotations: map[string]string{corev1.MirrorPodAnnotationKey: order.name},
		},
		Spec: corev1.PodSpec{NodeName: order.name, Containers: []corev1.Container{{Name: component, Image: component}}},
	}
	if err := order.workload.Create(ctx, pod); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return order.workload.Status().Patch(ctx, pod, mergePatch(`{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`))
}

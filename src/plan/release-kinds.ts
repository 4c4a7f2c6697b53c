import { groupOf, type KubeObject } from '../model/object.js';

const TRAEFIK = ['IngressRoute', 'IngressRouteTCP', 'IngressRouteUDP', 'TraefikService'];

/** By API group. A database is not here, although it runs code too: a migration needs it. */
const KINDS: Record<string, string[]> = {
  // These send traffic to the application.
  'gateway.networking.k8s.io': ['GRPCRoute', 'HTTPRoute', 'TCPRoute', 'TLSRoute', 'UDPRoute'],
  'getambassador.io': ['Mapping', 'TCPMapping'],
  'k8s.nginx.org': ['TransportServer', 'VirtualServer', 'VirtualServerRoute'],
  'networking.istio.io': ['VirtualService'],
  'projectcontour.io': ['HTTPProxy'],
  'route.openshift.io': ['Route'],
  'serving.knative.dev': ['DomainMapping', 'Route'],
  'traefik.containo.us': TRAEFIK,
  'traefik.io': TRAEFIK,
  // These scale it.
  'autoscaling.k8s.io': ['VerticalPodAutoscaler'],
  'flagger.app': ['Canary'],
  'http.keda.sh': ['HTTPScaledObject'],
  'keda.sh': ['ScaledJob', 'ScaledObject'],
  // These run its code, with no pod template to show it.
  'argoproj.io': ['Application', 'ApplicationSet', 'CronWorkflow', 'Rollout', 'Sensor'],
  'flink.apache.org': ['FlinkDeployment', 'FlinkSessionJob'],
  'helm.cattle.io': ['HelmChart'],
  'helm.toolkit.fluxcd.io': ['HelmRelease'],
  'kustomize.toolkit.fluxcd.io': ['Kustomization'],
  'ray.io': ['RayJob', 'RayService'],
  'serving.kserve.io': ['InferenceService'],
  'sparkoperator.k8s.io': ['ScheduledSparkApplication', 'SparkApplication'],
};

/** Whether a custom resource is part of the new version, and so has to wait for the migration. */
export function belongsToRelease({ apiVersion, kind }: KubeObject): boolean {
  const group = groupOf(apiVersion);
  return Object.hasOwn(KINDS, group) && Boolean(KINDS[group]?.includes(kind));
}

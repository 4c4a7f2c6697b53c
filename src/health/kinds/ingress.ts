import type { KubeObject } from '../../model/object.js';
import { type Health, ready } from '../health.js';
import { loadBalancerAddress } from './service.js';

/** Many ingress controllers never publish an address, so the lack of one proves nothing. */
export function ingressHealth(ingress: KubeObject): Health {
  const address = loadBalancerAddress(ingress);
  return ready(address ? `at ${address}` : 'exists');
}

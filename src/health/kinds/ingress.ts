import type { Ingress } from '../../workloads/types.js';
import { type Health, ready } from '../health.js';
import { loadBalancerAddress } from './service.js';

/** Many ingress controllers never publish an address, so the lack of one proves nothing. */
export function ingressHealth(ingress: Ingress): Health {
  const address = loadBalancerAddress(ingress);
  return ready(address ? `at ${address}` : 'exists');
}

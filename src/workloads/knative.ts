// Facts about a Knative Service, as a manifest or as a live object.
import { dig, digObjects, digString, type Json, type JsonObject } from '../model/json.js';

/** On every pod of a Revision. */
export const REVISION_LABEL = 'serving.knative.dev/revision';
/** The container that Knative adds to each pod. It probes the serving container, and passes requests on to it. */
export const QUEUE_PROXY = 'queue-proxy';

export function revisionTemplateOf(service: Json | undefined): Json | undefined {
  return dig(service, 'spec', 'template');
}

/** Undefined if Knative chooses the names. */
export function declaredRevisionName(service: Json | undefined): string | undefined {
  return digString(service, 'spec', 'template', 'metadata', 'name') || undefined;
}

/** Of several containers, Knative sends requests to the one that has a port. */
export function servingContainer(containers: readonly JsonObject[]): JsonObject | undefined {
  return containers.find((container) => digObjects(container, 'ports').length > 0) ?? containers[0];
}

/** A probe has exactly one of these. */
export const PROBE_HANDLERS = ['exec', 'grpc', 'httpGet', 'tcpSocket'];

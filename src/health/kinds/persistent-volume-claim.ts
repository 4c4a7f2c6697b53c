import { type ResourceType, TYPES } from '../../model/resource-type.js';
import type { PersistentVolumeClaim } from '../../workloads/types.js';
import { readEvents } from '../cluster-events.js';
import { graceFor, type HealthContext } from '../context.js';
import { failed, type Health, ready, troubled, UNTIL_TIMEOUT, unverified, waiting } from '../health.js';

const STORAGE_CLASS: ResourceType = {
  ...TYPES.configMap,
  group: 'storage.k8s.io',
  kind: 'StorageClass',
  plural: 'storageclasses',
  namespaced: false,
};

export function claimHealth(claim: PersistentVolumeClaim, context: HealthContext): Health {
  const phase = claim.status?.phase;
  if (phase === 'Bound') return ready('bound');
  if (phase === 'Lost') {
    const message = `its volume ${claim.spec?.volumeName} is gone`;
    return failed({ reason: 'VolumeLost', message, hint: 'Restore the volume, or delete the PVC to start empty.' });
  }

  const classes = context.withLabels(STORAGE_CLASS, {});
  const known = context.eventsAbout(claim);
  const events = readEvents(known);
  const isConsumed = claim.metadata.annotations?.['volume.kubernetes.io/selected-node'] !== undefined;
  const storageClass = classes?.find(({ metadata }) => metadata.name === claim.spec?.storageClassName);
  // A namespaced account cannot read StorageClasses, but the claim's events also show the binding mode.
  const waitsForConsumer =
    storageClass?.volumeBindingMode === 'WaitForFirstConsumer' ||
    events.some(({ reason }) => reason === 'WaitForFirstConsumer' || reason === 'WaitForPodScheduled');
  if (waitsForConsumer && !isConsumed) return ready('will be bound when a pod uses it');
  if (!classes && !known && !isConsumed && context.hasLasted('pending', context.settleMs)) {
    return unverified(
      'Forbidden',
      'it is pending, perhaps for its first pod: StorageClasses and events may not be read',
    );
  }

  const last = events.findLast(({ reason }) => /Provisioning|FailedBinding/.test(reason));
  if (!last || !/Failed/.test(last.reason)) {
    const volume = claim.spec?.volumeName;
    const hint = volume && 'Check that a PersistentVolume of that name exists.';
    return waiting(`waiting for ${volume ? `the volume ${volume}` : 'a volume'}`, { reason: 'NotBound', hint });
  }
  const isPermanent = last.reason === 'FailedBinding' || /^storageclass\S* "[^"]*" not found/.test(last.message);
  return troubled({
    reason: 'NotBound',
    message: last.message,
    hint: "Check its storageClassName, and that class's provisioner.",
    graceMs: isPermanent ? graceFor(context, last.time) : UNTIL_TIMEOUT,
  });
}

// Where the objects of a chart differ from the same objects in a pipe, so that they behave as under Helm.
import type { Directives, HookRun } from '../../model/directives.js';
import type { Manifest } from '../../model/manifest.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { configUsesOf } from '../../workloads/config-uses.js';
import { dependenciesOf, podSpecOf } from '../../workloads/pod-spec.js';
import { runsToCompletion } from '../../workloads/tasks.js';
import { holdsData } from '../guards/data.js';
import { keepMarkerGuard } from '../guards/ownership.js';
import { deletePoliciesOf, type HookPhase, type Occasion } from './read.js';

/** The directives of those objects of a chart that are no hooks. */
export function chartDirectives(
  plain: readonly Manifest[],
  hooks: readonly { manifest: Manifest; phases: HookPhase[] }[],
  occasion: Occasion | undefined,
): [Manifest, Directives][] {
  const preHooks = hooks.filter(({ manifest, phases }) => manifest.chartPart && phases[0] === 'predeploy');
  return plain.flatMap((manifest): [Manifest, Directives][] => {
    const { object, chartPart } = manifest;
    // The hooks may be in that Namespace.
    if (!chartPart || groupKind(object) === 'Namespace') return [];
    if (chartPart === 'crds') return [[manifest, { method: 'create' }]];
    // To Helm, a Pod that is not restarted is an object like any other. It is no migration, and may never end.
    const isBarePod = groupKind(object) === 'Pod' && runsToCompletion(object);
    if (isBarePod && !Object.keys(object.metadata.annotations ?? {}).some((key) => key.startsWith('davit/')))
      return [[manifest, { isNoTask: true, requiredRollout: 'none' }]];
    const isNeeded = occasion === 'install' && preHooks.some((hook) => requires(hook.manifest.object, object));
    return preHooks.length > 0 && !isNeeded ? [[manifest, { inChart: 'after-hooks' }]] : [];
  });
}

/** Whether the pods of `user` cannot start without the object. */
export function requires(user: KubeObject, object: KubeObject): boolean {
  const spec = podSpecOf(user);
  const isIt = ({ kind, name }: { kind: string; name: string }) =>
    kind === groupKind(object) && name === object.metadata.name;
  const uses = configUsesOf(spec).filter(isIt);
  return dependenciesOf(spec).some(isIt) && (uses.length === 0 || uses.some(({ optional }) => !optional));
}

/** What a hook's deletion policies ask for. A task is made anew whatever they say. */
export function deletionDirectives(object: KubeObject): Pick<Directives, 'method'> & Pick<HookRun, 'deleteOn'> {
  const policies = deletePoliciesOf(object);
  const deleteOn = (['succeeded', 'failed'] as const).filter((outcome) => policies.includes(`hook-${outcome}`));
  // A new ServiceAccount would void the tokens of the pods that run as it.
  const mustStay =
    holdsData(object) || ['ServiceAccount', 'StatefulSet'].includes(object.kind) || keepMarkerGuard(object);
  const isRecreated = policies.includes('before-hook-creation') && !runsToCompletion(object) && !mustStay;
  return { ...(isRecreated && { method: 'replace-force' }), ...(deleteOn.length > 0 && { deleteOn }) };
}

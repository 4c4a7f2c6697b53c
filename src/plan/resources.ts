import { formatPlace, type Problem } from '../model/errors.js';
import { jsonEqual } from '../model/json.js';
import { type Manifest, problemAt } from '../model/manifest.js';
import { type ObjectRef, refKey, refOf } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { apiVersionOf, type ResourceType } from '../model/resource-type.js';
import type { Scope } from '../model/scope.js';
import { formatSelector, matchesSelector } from '../model/selector.js';
import { isHistoryRecord } from '../model/stored-keys.js';
import { readDirectives } from './annotations.js';
import { generateName } from './family.js';
import { type ScheduleOptions, scheduleHooks } from './hooks/schedule.js';
import { explainUnknownKind, indexKinds, isCrd, type Kinds, typeOf, typesDefinedBy, withNamespace } from './kinds.js';
import { guessType, isWrittenLate, mayBeDefinedBy } from './late-kinds.js';
import { podlessDirectives } from './late-pods.js';
import { isLocalConfig, localConfigNotice } from './local-config.js';
import type { Notice } from './plan.js';

const AWAITS_KIND = 'the cluster does not serve this kind yet. davit waits for something else of the set to define it.';
const IS_HISTORY = 'skipped, because it is part of a release history. Leave it out when you export a namespace.';
const DEFINED_LATER = ' If a controller of this set defines it, add the annotation "davit/phase: postdeploy".';

export interface ResolvedResources {
  resources: Resource[];
  /** The tasks that are annotated `davit/phase: canary`. */
  checks?: Resource[];
  /** The checks, and what the selector or a hook annotation left out. The set neither writes nor prunes them. */
  filtered: ObjectRef[];
  problems: Problem[];
  notices: Notice[];
}

export interface ResolveOptions extends ScheduleOptions {
  selectorAsFilter?: boolean;
  /** Accept cluster-scoped objects and other namespaces. */
  anywhere: boolean;
}

/** Checks everything that needs no live objects. Without `served` kinds, it checks only the annotations. */
export function resolveResources(
  manifests: readonly Manifest[],
  served: Kinds | undefined,
  scope: Scope,
  options: ResolveOptions,
): ResolvedResources {
  const read = manifests.map((manifest) => ({ manifest, ...readDirectives(manifest) }));
  const members = read.flatMap(({ manifest, directives }) => (directives.isCheck ? [] : manifest));
  const { roles, notices } = scheduleHooks(members, options);
  const resolved: Required<ResolvedResources> = { resources: [], checks: [], filtered: [], problems: [], notices };
  const objects = manifests.map(({ object }) => object);
  const defined = indexKinds(objects.flatMap((object) => (isCrd(object) ? typesDefinedBy(object) : [])));
  const seen = new Map<string, Pick<Resource, 'manifest' | 'object'>>();

  for (const { manifest, directives: own, problems } of read) {
    const known = typeOf(manifest.object, defined) ?? (served && typeOf(manifest.object, served));
    const role = roles.get(manifest);
    if (role?.use === 'merged') continue;
    const directives = { ...(role?.use === 'deploy' && role.directives), ...own };
    const mayBeDefined = !known && mayBeDefinedBy(objects, manifest.object);
    const isTypeGuessed = mayBeDefined && isWrittenLate(manifest.object, directives);
    const type = isTypeGuessed ? guessType(manifest.object, scope.namespace !== '') : known;
    const object = withNamespace(manifest.object, type, scope.namespace);
    if (options.selectorAsFilter && !matchesSelector(object, scope.selector)) {
      resolved.filtered.push(refOf(object));
      continue;
    }

    if (isHistoryRecord(object)) {
      resolved.notices.push({ level: 'info', ...problemAt(manifest, [], IS_HISTORY) });
      continue;
    }

    if (isLocalConfig(object)) {
      resolved.notices.push(localConfigNotice(manifest, objects));
      resolved.filtered.push(refOf(object));
      continue;
    }

    if (role && role.use !== 'deploy') {
      if (role.use === 'skip') resolved.notices.push(role.notice);
      else resolved.problems.push(role.problem);
      resolved.filtered.push(refOf(object));
      continue;
    }
    resolved.problems.push(...problems, ...selectorProblems(manifest, scope));
    if (served && !known) {
      const unknown = (advice: string) => problemAt(manifest, ['kind'], explainUnknownKind(object, served) + advice);
      if (isTypeGuessed) resolved.notices.push({ level: 'warning', ...problemAt(manifest, ['kind'], AWAITS_KIND) });
      else resolved.problems.push(unknown(mayBeDefined ? DEFINED_LATER : ''));
    }
    if (!type) continue;

    const ref = { ...refOf(object), name: object.metadata.name ?? generateName(object.metadata.generateName ?? '') };
    const misfit = options.anywhere ? undefined : scopeProblem(manifest, type, scope);
    if (misfit) {
      resolved.problems.push(misfit);
      continue;
    }
    const first = seen.get(refKey(ref));
    if (first) {
      const place = formatPlace(first.manifest.source);
      const repeat = (message: string) => problemAt(manifest, [], `it is also defined at ${place}${message}`);
      if (!jsonEqual(first.object, object)) resolved.problems.push(repeat(', and differently. Keep one of them.'));
      else resolved.notices.push({ level: 'warning', ...repeat('. The two are the same, so it is deployed once.') });
      continue;
    }
    seen.set(refKey(ref), { manifest, object });
    const resource = { manifest, object, ref, type, directives, ...(isTypeGuessed && { isTypeGuessed }) };
    (directives.isCheck ? resolved.checks : resolved.resources).push(resource);
    if (directives.isCheck) resolved.filtered.push(refOf(object));
  }
  for (const resource of resolved.resources) {
    resource.directives = { ...podlessDirectives(resource, resolved.resources), ...resource.directives };
  }
  return resolved;
}

function selectorProblems(manifest: Manifest, { selector }: Scope): Problem[] {
  if (matchesSelector(manifest.object, selector)) return [];
  const message = `its labels do not match the selector ${formatSelector(selector)}. Add them, or pass --selector-as-filter to leave it out.`;
  return [problemAt(manifest, ['metadata', 'labels'], message)];
}

function scopeProblem(manifest: Manifest, type: ResourceType, scope: Scope): Problem | undefined {
  const kind = `${type.kind} (${apiVersionOf(type)})`;
  if (!scope.namespace) {
    return type.namespaced
      ? problemAt(manifest, ['kind'], `${kind} is namespaced. Deploy it with "davit deploy".`)
      : undefined;
  }
  if (!type.namespaced) {
    return problemAt(
      manifest,
      ['kind'],
      `${kind} is cluster-scoped. Pass --inventory NAME, or use "davit global-deploy".`,
    );
  }
  const { namespace } = manifest.object.metadata;
  if (!namespace || namespace === scope.namespace) return undefined;
  const message = `its namespace is "${namespace}", but this deploy targets "${scope.namespace}". Remove the line, or deploy to "${namespace}".`;
  return problemAt(manifest, ['metadata', 'namespace'], message);
}

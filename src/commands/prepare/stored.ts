// A stored release as the input of a deploy.
import type { Session } from '../../engine/session.js';
import type { Problem } from '../../model/errors.js';
import { manifestFrom, problemAt } from '../../model/manifest.js';
import { describeRef, groupKind, type KubeObject, refKey, refOf } from '../../model/object.js';
import type { Resource } from '../../model/resource.js';
import { isCustomResource } from '../../model/resource-type.js';
import { listSome } from '../../model/text.js';
import { outlivesItsManifest } from '../../plan/hooks/read.js';
import { type Kinds, typeOf } from '../../plan/kinds.js';
import { resolveResources } from '../../plan/resources.js';
import { isBeyondRollback, runsOnce } from '../../plan/rollback-scope.js';
import type { Body } from '../../releases/body.js';
import type { Header } from '../../releases/header.js';
import { type Loaded, learnFrom } from './resolve.js';

const NOT_SERVED = 'the cluster no longer serves this kind, and a rollback leaves CRDs alone. Install its CRD first.';

/** Resolves objects that come from the cluster, and from no file. */
export function resolveStored(
  session: Session,
  kinds: Kinds,
  origin: string,
  { objects, secrets }: Omit<Body, 'filtered'>,
) {
  const manifests = objects.map((object) => ({
    ...manifestFrom(`<${origin}>`, object),
    secrets: secrets?.[refKey(refOf(object))],
  }));
  for (const { value, key } of Object.values(secrets ?? {}).flatMap(({ values }) => values))
    session.masker.addValue(value, key);
  learnFrom(session, manifests);
  const { scope } = session.settings;
  return resolveResources(manifests, kinds, scope, { anywhere: scope.inventory !== undefined });
}

/** It leaves out the tasks and the CRDs, and keeps them from being pruned. */
export function loadStored(session: Session, kinds: Kinds, header: Header, body: Body): Loaded {
  const keepsSecrets = session.settings.keepSecrets ?? header.options.keepSecrets === true;
  const isKept = (object: KubeObject) => keepsSecrets && groupKind(object) === 'Secret';
  const resolved = resolveStored(session, kinds, `release ${header.revision}`, body);
  const skipped = new Set(body.objects.filter(isBeyondRollback).map((object) => refKey(refOf(object))));

  const lasting = resolved.resources.filter(({ object }) => !isBeyondRollback(object));
  const resources = keepsSecrets ? lasting.map(keepingSecrets) : lasting;
  const warn = (cause: string, objects: readonly KubeObject[]) => {
    const names = listSome(objects.map((object) => describeRef(refOf(object))));
    if (names) session.notice('warning', `${cause}, so a rollback leaves these as they are: ${names}.`);
  };
  const remade = body.objects.filter((object) => isCustomResource(object) && runsOnce(object));
  warn('A custom resource that each deploy makes anew may be a migration', remade);
  if (header.options.keepSecrets)
    warn(`Release ${header.revision} was made with --keep-secrets`, body.objects.filter(isKept));
  const problems: Problem[] = [
    ...resolved.problems.filter(({ resource }) => !resource || !skipped.has(refKey(resource))),
    ...resources.flatMap(({ object, manifest, isTypeGuessed }) =>
      isTypeGuessed || typeOf(object, kinds) ? [] : problemAt(manifest, [], NOT_SERVED),
    ),
  ];
  const spares = (object: KubeObject) =>
    isBeyondRollback(object) || isKept(object) || outlivesItsManifest(object, true);
  return {
    session,
    kinds,
    resources,
    filtered: [...body.filtered, ...resolved.filtered],
    spares,
    problems,
    blankInputs: [],
    namespaceLabels: {},
  };
}

/** A Secret that is missing is still created, since no pod could start without it. */
function keepingSecrets(resource: Resource): Resource {
  if (groupKind(resource.ref) !== 'Secret') return resource;
  return { ...resource, directives: { ...resource.directives, method: 'create' } };
}
